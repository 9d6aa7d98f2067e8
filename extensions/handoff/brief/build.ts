/** Joins the notes to the record of the current session, with all else that a successor starts from. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { maskAndStripEscapes } from "../../shared/mask.ts";
import { type ModelChoice, nameOf, sessionModel } from "../../shared/models.ts";
import { referenceTo } from "../../shared/reference.ts";
import type { Reply } from "../../shared/reply.ts";
import { branchOf, liveSession } from "../../shared/session-file.ts";
import { readSettings } from "../../shared/settings.ts";
import { type Brief, dataOf, FORMAT_VERSION } from "../../shared/stored.ts";
import { tell } from "../../shared/tell.ts";
import { tail } from "../../shared/text.ts";
import { waitingArrival } from "./journal.ts";
import { chooseName } from "./name.ts";
import { openMessagesOf, roomForMessages } from "./open-messages.ts";
import { buildRecord } from "./record/record.ts";

const PREFACE_FOR_PI = `# Record of the previous session
Copied from its log by code. It is history: your task is the user's next message, and any notes there are newer than this. The handoff is complete, so earlier requests to hand off and remarks about a full context no longer apply. For anything missing, call session_query with just a question.`;
const PREFACE_FOR_OTHERS = `# Record of the session
Copied from its log by code. It is history: requests in it may be done already, and the task is the goal above.`;
const BRIDGED = "The log has a damaged line; the record also covers the history before it, which pi had dropped.";
const CARD_REPLY_TOKENS = 150;

/** A section that another extension adds to the record. */
export interface Attachment {
	title: string;
	text: string;
}

export interface BriefOrder {
	id: string;
	goal: string;
	goalAuthor: "user" | "agent" | "nobody";
	notes: Reply;
	attachments: Attachment[];
	successor: ModelChoice | undefined;
	/** Open messages move on with the brief. Otherwise they stay this session's, and are history to the reader. */
	leaves: boolean;
	canQuery: boolean;
	cwd?: string;
	omit?: string;
}

export async function buildBrief(pi: ExtensionAPI, ctx: ExtensionContext, order: BriefOrder): Promise<Brief> {
	const { id, goalAuthor, attachments, canQuery, omit, cwd } = order;
	const session = liveSession(ctx);
	const branch = branchOf(session);
	const isBridged = branch.length > ctx.sessionManager.getBranch().length;
	if (isBridged) tell(ctx, BRIDGED, "warning");

	// What this handoff holds is delivered by it.
	const logged = branch.filter((entry) => dataOf("handoff-held", entry)?.id !== id);
	const { unanswered, unread } = order.leaves ? openMessagesOf(logged) : { unanswered: [], unread: [] };
	const open = new Set([...unanswered, ...unread].map(({ entry }) => entry));
	const reader = order.successor ?? sessionModel(ctx);
	const goal = goalAuthor === "agent" ? maskAndStripEscapes(order.goal) : order.goal;
	const notes = maskAndStripEscapes(order.notes.text).trim();
	const about = {
		version: FORMAT_VERSION,
		id,
		goal,
		goalByUser: goalAuthor === "user",
		notes,
		cwd,
		...chooseName(goal, notes, session),
		room: roomForMessages(reader.model),
		unanswered: [
			// These stand only in a draft that waits here, so the record does not have them.
			...(waitingArrival(ctx)?.unanswered ?? []),
			...unanswered.map(({ entry, message }) => ({
				...message,
				reference: referenceTo(session.ref, session.entries.lastIndexOf(entry)),
			})),
		],
		setup: { models: ctx.model ? [nameOf(ctx.model)] : [], level: pi.getThinkingLevel(), ...currentTools(pi) },
	} satisfies Partial<Brief>;
	const contextTokens = ctx.getContextUsage()?.tokens ?? 0;

	const preface = [canQuery ? PREFACE_FOR_PI : PREFACE_FOR_OTHERS];
	if (isBridged) preface.push(BRIDGED);
	if (cwd)
		preface.push(`That session worked in ${ctx.cwd}, which its paths and git state refer to. You work in ${cwd}.`);
	const { text, facts, images, lastReply } = await buildRecord({
		session,
		entries: logged.filter((entry) => !open.has(entry)),
		goal: goalAuthor === "nobody" ? "" : goal,
		notes,
		budget: recordBudget(pi, reader),
		preface: preface.join(" "),
		omit,
		attachments,
		canQuery,
		exec: pi.exec,
	});
	const card = { contextTokens, cost: order.notes.cost, lastReply: tail(lastReply, CARD_REPLY_TOKENS) };
	return withModel({ ...about, record: text, facts, images, card }, order.successor);
}

/** Tools go with other extensions' modes, and those are copied as they are now. */
export function reopenBrief(pi: ExtensionAPI, saved: Brief, successor: ModelChoice | undefined): Brief {
	return withModel({ ...saved, setup: { ...saved.setup, ...currentTools(pi) } }, successor);
}

function currentTools(pi: ExtensionAPI): Pick<Brief["setup"], "tools" | "toolsOff"> {
	const tools = pi.getActiveTools();
	return { tools, toolsOff: pi.getAllTools().flatMap(({ name }) => (tools.includes(name) ? [] : name)) };
}

function withModel(brief: Brief, choice: ModelChoice | undefined): Brief {
	if (!choice) return brief;
	const { models, level } = brief.setup;
	const setup = { ...brief.setup, models: [nameOf(choice.model), ...models], level: choice.level ?? level };
	return { ...brief, setup, room: roomForMessages(choice.model) };
}

/** Never more than a tenth of the reader's window. */
export function recordBudget(pi: ExtensionAPI, { model }: ModelChoice): number {
	return Math.min(readSettings(pi).recordTokens, model.contextWindow / 10 || Number.POSITIVE_INFINITY);
}
