/** Joins the notes to the record of the current session. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { maskAndStripEscapes } from "../../shared/mask.ts";
import { type ModelChoice, nameOf, sessionModel } from "../../shared/models.ts";
import { branchOf, liveSession } from "../../shared/session-file.ts";
import { readSettings } from "../../shared/settings.ts";
import { stepsOfEntries, USER_SHELL } from "../../shared/steps.ts";
import { type Brief, dataOf, FORMAT_VERSION } from "../../shared/stored.ts";
import { tell } from "../../shared/tell.ts";
import { tail } from "../../shared/text.ts";
import type { Job } from "../core/job.ts";
import type { Plan } from "../core/plan.ts";
import { activeRelay } from "../relay/state.ts";
import { DEFAULT_GOAL } from "./draft.ts";
import type { Notes } from "./notes/ask.ts";
import { buildRecord } from "./record/record.ts";

const PREFACE = `# Record of the previous session
Copied from its log by code. It is history: your task is the user's next message. The handoff is complete, so earlier requests to hand off and remarks about a full context no longer apply. For anything missing, call session_query with just a question.`;
const BRIDGED = "The log has a damaged line; the record also covers the history before it, which pi had dropped.";

export async function buildBrief(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	job: Job,
	plan: Plan,
	notes: Notes,
): Promise<Brief> {
	const session = liveSession(ctx);
	const branch = branchOf(session);
	const isBridged = branch.length > ctx.sessionManager.getBranch().length;
	if (isBridged) tell(ctx, BRIDGED, "warning");
	const entries = branch.filter((entry) => dataOf("handoff-held", entry)?.id !== job.id);
	const all = stepsOfEntries(entries);
	const lastAnswer = all.findLastIndex((step) =>
		step.kind === "tool" ? step.name !== USER_SHELL : step.kind === "agent" && !step.interrupted,
	);
	// Unanswered messages go into the draft whole, and join the user's words on the next hop.
	const unanswered = all.slice(lastAnswer + 1).filter((step) => step.kind === "user");
	const covered = entries.filter((_, at) => !unanswered.some((step) => step.at === at));
	const budget = recordBudget(pi, plan.successor ?? sessionModel(ctx));
	const preface = isBridged ? `${PREFACE} ${BRIDGED}` : PREFACE;
	const goal = plan.goal === DEFAULT_GOAL ? "" : plan.goal;
	const omit = activeRelay(ctx)?.task;
	const order = { session, entries: covered, goal, notes: notes.text, budget, preface, omit, attachments: [] };
	const { text, facts, lastReply } = await buildRecord({ ...order, canQuery: true, exec: pi.exec });
	const brief = {
		version: FORMAT_VERSION,
		id: job.id,
		goal: job.request.origin === "tool" ? maskAndStripEscapes(plan.goal) : plan.goal,
		goalByUser: job.request.origin === "command" && plan.goal !== DEFAULT_GOAL,
		notes: maskAndStripEscapes(notes.text).trim(),
		unanswered: unanswered.map(({ text, images }) => ({ text, images, byUser: true })),
		facts,
		setup: withModel(
			{ models: ctx.model ? [nameOf(ctx.model)] : [], level: pi.getThinkingLevel(), tools: pi.getActiveTools() },
			plan,
		),
		card: {
			contextTokens: ctx.getContextUsage()?.tokens ?? 0,
			cost: notes.cost,
			lastReply: tail(lastReply, 150),
		},
	} as const;
	return { ...brief, record: text };
}

export function withModel(setup: Brief["setup"], { successor }: Plan): Brief["setup"] {
	if (!successor) return setup;
	return { ...setup, models: [nameOf(successor.model), ...setup.models], level: successor.level ?? setup.level };
}

export function recordBudget(pi: ExtensionAPI, { model }: ModelChoice): number {
	return Math.min(readSettings(pi).recordTokens, model.contextWindow / 10 || Number.POSITIVE_INFINITY);
}
