/** Joins the notes to the record of the current session, with all else that a successor starts from. */

import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { type ModelChoice, nameOf, sessionModel } from "../../shared/model/models.ts";
import type { Reply } from "../../shared/model/reply.ts";
import { branchOf, liveSession } from "../../shared/session/file.ts";
import { referenceTo } from "../../shared/session/reference.ts";
import { type Step, stepsOfEntries } from "../../shared/session/steps.ts";
import { arrivalOf, type Brief, dataOf, FORMAT_VERSION, RECORD_HEADING } from "../../shared/session/stored.ts";
import { readSettings } from "../../shared/settings.ts";
import { querySkill } from "../../shared/skill.ts";
import { tell } from "../../shared/tell.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { paragraphs, tail } from "../../shared/text/text.ts";
import { waitingArrival } from "../brief/journal.ts";
import { chooseName } from "../brief/name.ts";
import { openMessagesOf, roomForMessages, withoutPending } from "../brief/open-messages.ts";
import type { Audience } from "../notes/ask.ts";
import { lastingBeside } from "../record/conversation-items.ts";
import { itemsOf, materialIn } from "../record/items.ts";
import type { Choice } from "../record/picks.ts";
import { buildRecord } from "../record/record.ts";
import { asSeen, isReadAltered } from "../record/seen.ts";
import type { Attachment } from "../record/state.ts";
import { stepsWithoutStruck } from "../record/struck.ts";
import type { Job } from "./job.ts";
import { movesOn, type Plan } from "./request.ts";

const HISTORY =
	"The handoff is complete, so earlier requests to hand off and remarks about a full context no longer apply.";
const PREFACES: Record<Audience, string> = {
	successor: `${RECORD_HEADING} the previous session\nCopied from its log by code. It is history: your task is the user's next message. ${HISTORY} What other extensions were running for it, such as subagents and servers, has ended unless a note below says otherwise.`,
	side: `${RECORD_HEADING} the session that this one branched from\nCopied from its log by code. It is history: your task is the user's next message, and the rest of the work goes on there. ${HISTORY}`,
	here: `${RECORD_HEADING} this session so far\nCopied from its log by code, in place of the earlier messages. It is history: the goal and the notes say what comes next. ${HISTORY}`,
	person:
		"# Record of the session\nCopied from its log by code. It is history: requests in it may be done already, and the task is the goal above.",
};
const BRIDGED = "The log has a damaged line; the record also covers the history before it, which pi had dropped.";
const CARD_REPLY_TOKENS = 150;

export interface Notes extends Reply {
	choice?: Choice;
}

export async function buildBrief(
	{ home: { pi }, plan, swap }: Job,
	ctx: ExtensionContext,
	written: Notes,
	attachments: Attachment[],
): Promise<Brief> {
	const { id, goalAuthor, destination, omit, keep = [] } = plan;
	const { audience, cwd } = destination;
	const session = liveSession(ctx);
	const branch = branchOf(session);
	const isBridged = branch.length > ctx.sessionManager.getBranch().length;
	if (isBridged) tell(ctx, BRIDGED, "warning");

	const logged = withoutPending(branch, id, swap.withdrawn);
	const { unanswered, unread } = movesOn(destination) ? openMessagesOf(logged) : { unanswered: [], unread: [] };
	const open = new Set([...unanswered, ...unread].map(({ entry }) => entry));
	const reader = plan.successor ?? sessionModel(ctx);
	const goal = goalAuthor === "agent" ? maskAndStripEscapes(plan.goal) : plan.goal;
	const notes = maskAndStripEscapes(written.text).trim();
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
			...((audience !== "side" && waitingArrival(ctx)?.unanswered) || []),
			...unanswered.map(({ entry, message }) => ({
				...message,
				reference: referenceTo(session.ref, session.entries.lastIndexOf(entry)),
			})),
		],
		setup: { models: ctx.model ? [nameOf(ctx.model)] : [], level: pi.getThinkingLevel(), ...currentTools(pi) },
	} satisfies Partial<Brief>;
	const contextTokens = ctx.getContextUsage()?.tokens ?? 0;

	const skill = audience === "person" ? undefined : querySkill(pi);
	const folder = `The work was in ${ctx.cwd}${cwd ? `, which its paths and git state refer to. You work in ${cwd}` : ""}.`;
	const entries = logged.filter((entry) => !open.has(entry));
	const steps = [...stepsWithoutStruck(stepsOfEntries(entries), entries), ...keep];
	const { steps: seen, mayReadFiles } = asSeen(pi, steps, lastingBeside(arrivalOf(entries)?.facts.conversation));
	const reads = seen.splice(seen.length - keep.length);
	const { text, facts, images, lastReply } = await buildRecord({
		session,
		entries,
		steps: seen,
		isForPerson: audience === "person",
		goal: goalAuthor === "nobody" ? "" : goal,
		notes,
		choice: choiceOf(plan, written, reads, ctx.cwd, branch),
		files: audience === "person" ? "named" : mayReadFiles && !isReadAltered(session.entries) ? "disk" : "log",
		budget: recordBudget(pi, reader),
		preface: paragraphs(
			[PREFACES[audience], audience !== "person" && folder, isBridged && BRIDGED].filter(Boolean).join(" "),
			skill,
		),
		isHere: audience === "here",
		omit,
		attachments,
		canQuery: skill !== undefined,
		exec: pi.exec,
	});
	const card = { contextTokens, cost: written.cost, lastReply: tail(lastReply, CARD_REPLY_TOKENS) };
	return withModel({ ...about, record: text, facts, images, card }, plan.successor);
}

/** The files that the agent named come first, then a writer's picks or those of the brief that is reopened. */
function choiceOf(
	{ keep, resume, destination: { audience } }: Plan,
	notes: Notes,
	reads: Step[],
	cwd: string,
	branch: SessionEntry[],
): Choice | undefined {
	if (resume) {
		const saved = branch.findLast((entry) => dataOf("handoff-brief", entry)?.id === resume.id);
		const time = Date.parse(saved?.timestamp ?? "") || 0;
		const record: Step = { kind: "summary", source: "record", at: -1, time, text: resume.record, images: [] };
		return { picks: materialIn(record).map((item) => ({ item })), time };
	}
	// A person wants no raw output that nobody picked.
	if (!keep) return notes.choice ?? (audience === "person" ? { picks: [], time: Date.now() } : undefined);
	const named = itemsOf(reads, cwd).map((item) => ({ item }));
	return { picks: [...named, ...(notes.choice?.picks ?? [])], time: Date.now() };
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
