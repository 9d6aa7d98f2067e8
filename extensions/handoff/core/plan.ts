/** Resolves a request against the settings and the session, and refuses a bad one before any money is spent. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type ModelChoice, resolveModel, sessionModel } from "../../shared/models.ts";
import { resolveSetting } from "../../shared/settings.ts";
import { didYouMean } from "../../shared/suggest.ts";
import { tell } from "../../shared/tell.ts";
import { messageOf } from "../../shared/text.ts";
import { DEFAULT_GOAL } from "../brief/draft.ts";
import { loadTemplate } from "../brief/notes/templates.ts";
import { activeRelay } from "../relay/state.ts";
import type { Request } from "./job.ts";

type Writer = "agent" | "none" | ModelChoice;

export interface Plan {
	goal: string;
	writer: Writer;
	template: string;
	/** The successor's model, if it is not the session's. */
	successor: ModelChoice | undefined;
}

export function planHandoff(pi: ExtensionAPI, ctx: ExtensionContext, request: Request): Plan {
	const plan = {
		goal: request.goal?.trim() || DEFAULT_GOAL,
		...planNotes(pi, ctx, request.notes || request.resume ? { writer: "none" } : request),
		successor: request.model === undefined ? relayModel(ctx) : resolveModel(ctx, request.model),
	};
	if (plan.writer === "agent" || !plan.successor) sessionModel(ctx);
	// A run that is just starting has not logged its prompt yet.
	if (ctx.isIdle() && !hasConversation(ctx)) throw new Error("There is no conversation to hand off yet.");
	return plan;
}

export function planNotes(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	{ writer, template }: Pick<Request, "writer" | "template">,
): Pick<Plan, "writer" | "template"> {
	const toWriter = (name: string): Writer => resolveWriter(ctx, name);
	const toTemplate = (name: string): string => loadTemplate(ctx, name);
	return {
		writer: writer === undefined ? resolveSetting(pi, ctx, "writer", toWriter) : toWriter(writer),
		template: template === undefined ? resolveSetting(pi, ctx, "template", toTemplate) : toTemplate(template),
	};
}

export function hasConversation(ctx: ExtensionContext): boolean {
	return ctx.sessionManager
		.getBranch()
		.some((entry) => entry.type === "message" && ["user", "assistant"].includes(entry.message.role));
}

function resolveWriter(ctx: ExtensionContext, name: string): Writer {
	if (name === "agent" || name === "none") return name;
	if (name.includes("/")) return resolveModel(ctx, name);
	throw new Error(`Unknown writer "${name}"; use agent, none or provider/id.${didYouMean(name, ["agent", "none"])}`);
}

/** Nobody may be watching a relay, so a model that has gone away must not stop it. */
function relayModel(ctx: ExtensionContext): ModelChoice | undefined {
	const name = activeRelay(ctx)?.model;
	try {
		return name === undefined ? undefined : resolveModel(ctx, name);
	} catch (error) {
		tell(ctx, `${messageOf(error)} The relay keeps the current model.`, "warning");
		return undefined;
	}
}
