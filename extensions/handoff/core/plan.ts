/** Resolves a request against the settings and the session, and refuses a bad one before any money is spent. */
import { randomUUID } from "node:crypto";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { resolveModel, sessionModel } from "../../shared/model/models.ts";
import { paragraphs, shortNumber, tokens } from "../../shared/text/text.ts";
import { DEFAULT_GOAL } from "../brief/draft.ts";
import { hasConversation, isUpToDate, waitingArrival } from "../brief/journal.ts";
import { roomForMessages } from "../brief/open-messages.ts";
import { chooseWriter } from "../notes/writer.ts";
import { recordBudget } from "./build.ts";
import type { Plan, Request } from "./request.ts";

const TIMINGS = { command: "after the run", tool: "after this turn", offer: "now", auto: "now" } as const;
const OLDER_NOTES =
	"(These notes, and any message that was held with them, were written before the last messages in the record.)";

export function planHandoff(pi: ExtensionAPI, ctx: ExtensionContext, request: Request): Plan {
	const { origin, model, resume } = request;
	const successor = model === undefined ? undefined : resolveModel(ctx, model);
	const isOutdated = resume && !isUpToDate(resume, ctx.sessionManager.getBranch());
	const isTooLarge = resume && successor && tokens(resume.record) > recordBudget(pi, successor);
	const plan: Plan = {
		...request,
		id: resume?.id ?? randomUUID(),
		saved: isOutdated || isTooLarge ? undefined : resume,
		...goalOf(request),
		...chooseWriter(pi, ctx, request.notes || resume ? { writer: "none" } : request),
		notes: resume ? paragraphs(isOutdated && resume.notes && OLDER_NOTES, resume.notes) : (request.notes ?? ""),
		successor,
		isByUser: origin === "command" || origin === "offer",
		timing: TIMINGS[origin],
		inFlight: request.inFlight ?? false,
	};
	if (plan.writer === "agent") sessionModel(ctx);
	const room = roomForMessages((plan.successor ?? sessionModel(ctx)).model);
	if (tokens(plan.goal) > room) {
		throw new Error(`The goal is longer than the ${shortNumber(room)} tokens that the successor has room for.`);
	}
	// A run that is just starting has not logged its prompt yet.
	if (ctx.isIdle() && !hasConversation(ctx) && !waitingArrival(ctx)) {
		throw new Error("There is no conversation to hand off yet.");
	}
	return plan;
}

function goalOf({ origin, goal: typed = "", earlier, resume }: Request): Pick<Plan, "goal" | "goalAuthor"> {
	const given = { goal: typed.trim() || DEFAULT_GOAL, goalByUser: origin === "command" };
	const { goal, goalByUser } = resume ?? (typed.trim() ? given : (earlier ?? given));
	if (goal === DEFAULT_GOAL) return { goal, goalAuthor: "nobody" };
	return { goal, goalAuthor: goalByUser ? "user" : "agent" };
}
