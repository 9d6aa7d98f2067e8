/** The record: what code can copy from a session, chosen for the goal and within a budget. */
import type { ImageContent } from "@earendil-works/pi-ai";
import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { ConversationItem, Facts } from "../../../shared/facts.ts";
import { maskAndStripEscapes } from "../../../shared/mask.ts";
import { referenceTo } from "../../../shared/reference.ts";
import type { Session } from "../../../shared/session-file.ts";
import { type Step, stepsOfEntries } from "../../../shared/steps.ts";
import { paragraphs, tokens } from "../../../shared/text.ts";
import { bounded, factsOfSession } from "./facts.ts";
import { readCheckouts } from "./git-state.ts";
import { openRequestImages } from "./open-request.ts";
import { layOut } from "./page.ts";
import { SECTIONS } from "./sections.ts";
import { missingFiles } from "./state.ts";

/** After this long, running processes and remote state may well have changed. */
const LONG_IDLE_MS = 6 * 3_600_000;
const REFERENCE_IN_A_LABEL = /^- \[[^\]\n]*:\d+\]/m;
const HOW_TO_OPEN = "To read more of an entry, give the reference in its label to session_query as `around`.";

export interface RecordOrder {
	/** The whole session. */
	session: Session;
	/** The entries of its branch that the record covers. What reaches the reader in another way is not among them. */
	entries: SessionEntry[];
	/** Empty if nobody gave one. */
	goal: string;
	notes: string;
	/** The most tokens that the text may have. */
	budget: number;
	/** The heading, and what the reader is to make of the record. Not quoted. */
	preface: string;
	/** A request that the reader gets anyway, such as a relay's task. It is carried, but not shown. */
	omit?: string;
	/** Notes from other extensions. */
	attachments: { title: string; text: string }[];
	/** Whether the reader has `session_query`. */
	canQuery: boolean;
	/** Runs git. Without it the record has no git state, as for an import. */
	exec?: ExtensionAPI["exec"];
}

export interface BuiltRecord {
	text: string;
	facts: Facts;
	/** Those of the open request. */
	images: ImageContent[];
	/** Masked, for the card. */
	lastReply: string;
}

export async function buildRecord(order: RecordOrder): Promise<BuiltRecord> {
	const { session, entries, goal, notes, omit, attachments, canQuery, exec } = order;
	const cwd = session.header.cwd ?? "";
	const steps = stepsOfEntries(entries);
	const positions = new Map(session.entries.map(({ id }, at) => [id, at]));
	const referenceOf = ({ at }: Step): string => referenceTo(session.ref, positions.get(entries[at]?.id ?? "") ?? at);
	const facts = factsOfSession(session, entries, steps, referenceOf);
	const isShown = ({ kind, text }: ConversationItem): boolean =>
		kind === "notes" ? !repeats(notes, text) : text !== omit;
	const preface = paragraphs(order.preface, idleNote(entries[steps.at(-1)?.at ?? -1]));
	const body = layOut(SECTIONS, {
		steps,
		facts: { ...facts, conversation: facts.conversation.filter(isShown) },
		goal,
		notes,
		cwd,
		budget: order.budget - tokens(`${preface}\n\n${HOW_TO_OPEN}`),
		checkouts: exec ? await readCheckouts(exec, cwd, facts) : [],
		missing: missingFiles(facts, cwd),
		attachments,
		referenceOf: canQuery ? referenceOf : undefined,
	});
	const lastReply = steps.findLast((step) => step.kind === "agent" && !step.interrupted)?.text ?? "";
	return {
		text: paragraphs(preface, canQuery && REFERENCE_IN_A_LABEL.test(body) && HOW_TO_OPEN, body),
		facts: bounded(facts),
		images: openRequestImages(steps),
		lastReply: maskAndStripEscapes(lastReply).trim(),
	};
}

/** Whether the new notes say all that earlier ones did, whose title was their goal. */
function repeats(notes: string, earlier: string): boolean {
	return earlier.split("\n").every((line) => line.startsWith("#") || notes.includes(line));
}

function idleNote(last: SessionEntry | undefined): string | undefined {
	const time = new Date(last?.timestamp ?? Number.NaN);
	const idleMs = Date.now() - time.getTime();
	if (Number.isNaN(idleMs) || idleMs < LONG_IDLE_MS) return undefined;
	const hours = Math.round(idleMs / 3_600_000);
	const age = hours < 48 ? `${hours} hours` : `${Math.round(hours / 24)} days`;
	return `It was last active on ${time.toISOString().slice(0, 10)}, ${age} ago, so things may have changed since.`;
}
