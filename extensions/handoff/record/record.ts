/** The record: what code copies from a session, within a budget. */
import type { ImageContent } from "@earendil-works/pi-ai";
import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { ConversationItem, Facts } from "../../shared/session/facts.ts";
import type { Session } from "../../shared/session/file.ts";
import { referenceTo } from "../../shared/session/reference.ts";
import type { Step } from "../../shared/session/steps.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { paragraphs, tokens } from "../../shared/text/text.ts";
import { messagesOf } from "./conversation.ts";
import { bounded, factsOfSession, factsOfSteps, sinceRecord } from "./facts.ts";
import { readCheckouts } from "./git-state.ts";
import { type Contents, layOut } from "./layout.ts";
import { keyOf, Page } from "./page.ts";
import { struckKeys } from "./struck.ts";

/** After this long, running processes and remote state may well have changed. */
const LONG_IDLE_MS = 6 * 3_600_000;
/** Nobody has said that the newest items are needed, and each later request pays for them. */
const FULL_AT = 0.73;
/** An image costs about as much as 1,500 tokens of text. */
const MOST_IMAGES = 4;
const REFERENCE_IN_A_LABEL = /^- \[[^\]\n]*:\d+\]/m;
const IMPORTED = /^<(imported-\w+)>\n(?:<transcript>\n)?(.*?)(?:\n<\/transcript>)?\n<\/\1>$/ms;
const HOW_TO_OPEN = "To read more of an entry, give the reference in its label to session_query as `around`.";

export interface RecordOrder
	extends Pick<Contents, "steps" | "goal" | "choice" | "files" | "attachments" | "canQuery"> {
	/** The whole session. */
	session: Session;
	/** The entries of its branch that `steps` are made from. What reaches the reader in another way is not among them. */
	entries: SessionEntry[];
	notes: string;
	/** The most tokens that the text may have. */
	budget: number;
	/** The heading, and what the reader is to make of the record. Not quoted. */
	preface: string;
	/** A request that the reader gets anyway, such as a relay's task. It is carried, but not shown. */
	omit?: string;
	/** The reader is this same session, which is then not its own parent. */
	isHere?: boolean;
	/** The reader is no pi agent, and has no use for lookups or for what this package told one. */
	isForPerson?: boolean;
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
	const { session, entries, steps, notes, omit, canQuery, isForPerson, exec } = order;
	const cwd = session.header.cwd ?? "";
	const referenceOf = referencesIn(session, entries, steps);
	const facts = factsOfSession(session, entries, steps, referenceOf);
	if (!order.isHere) facts.lineage = [session.ref, ...facts.lineage];
	const isShown = ({ kind, text }: ConversationItem): boolean =>
		kind === "notes" ? !repeats(notes, text) : text !== omit;
	const preface = paragraphs(order.preface, idleNote(entries[steps.at(-1)?.at ?? -1]));
	const struck = [...new Set(struckKeys(entries))];
	const page = new Page(order.budget - tokens(`${preface}\n\n${HOW_TO_OPEN}\n\n`), canQuery, struck);
	const conversation = facts.conversation.filter(isShown);
	const isLookup = (step: Step): boolean => step.kind === "tool" && step.name === "session_query";
	const kept = layOut(page, {
		...order,
		steps: sinceRecord(steps).filter((step) => !(isForPerson && isLookup(step))),
		facts: { ...facts, conversation: isForPerson ? withoutOwnMessages(conversation, struck) : conversation },
		cwd,
		checkouts: exec ? await readCheckouts(exec, cwd, facts) : [],
		referenceOf,
		fullAt: FULL_AT,
	});
	const body = page.toString();
	const lastReply = steps.findLast((step) => step.kind === "agent" && !step.interrupted)?.text ?? "";
	return {
		text: paragraphs(preface, REFERENCE_IN_A_LABEL.test(body) && HOW_TO_OPEN, body),
		facts: bounded({ ...facts, struck, keys: page.keys(), kept }),
		images: openRequestImages(steps),
		lastReply: maskAndStripEscapes(lastReply).trim(),
	};
}

/** A record of some steps alone, with nothing from earlier hops, from git or from the disk. */
export function recordOfSteps(budget: number, part: Pick<Contents, "steps" | "cwd" | "goal" | "choice">): string {
	const page = new Page(budget, false);
	const referenceOf = (): undefined => undefined;
	const facts = factsOfSteps(part.steps, part.cwd, referenceOf);
	const nothingElse = { files: "log", checkouts: [], attachments: [], canQuery: false } satisfies Partial<Contents>;
	layOut(page, { ...part, ...nothingElse, facts, referenceOf, fullAt: 1 });
	return page.toString();
}

/** Of an import, what was imported stays. That has another key, so the page could not tell that it was struck out. */
function withoutOwnMessages(conversation: ConversationItem[], struck: string[]): ConversationItem[] {
	return messagesOf(conversation).flatMap((message) => {
		if (message.kind !== "extension" || !message.detail?.startsWith("handoff-")) return message;
		const [, , text] = message.text.match(IMPORTED) ?? [];
		return text && !struck.includes(keyOf(message)) ? { ...message, detail: "imported", text } : [];
	});
}

/** A picked step comes from a request and not from the log, so it is known by its id or its text. */
function referencesIn(session: Session, entries: SessionEntry[], steps: Step[]): Contents["referenceOf"] {
	const positions = new Map(session.entries.map(({ id }, at) => [id, at]));
	const logged = new Set(steps);
	return (step) => {
		const isSame = ({ id, text }: Step): boolean => (step.id ? id === step.id : text === step.text);
		const at = positions.get(entries[(logged.has(step) ? step : steps.findLast(isSame))?.at ?? -1]?.id ?? "");
		return at === undefined ? undefined : referenceTo(session.ref, at);
	};
}

/** Those of the user's last message and of the ones before it that no reply has closed, also from earlier hops. */
function openRequestImages(steps: Step[]): ImageContent[] {
	const last = steps.findLastIndex((step) => step.kind === "user");
	const start = steps.findLastIndex((step, at) => at < last && step.kind === "agent" && step.isClosing) + 1;
	const images = steps.slice(start).flatMap((step) => (step.kind === "tool" ? [] : step.images));
	return [...new Map(images.map((image) => [image.data, image])).values()].slice(-MOST_IMAGES);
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
	return `That work was last active on ${time.toISOString().slice(0, 10)}, ${age} ago, so things may have changed since.`;
}
