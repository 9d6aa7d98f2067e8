/** One session as a query sees it: its steps, masked and cut into short passages, and the sessions that it came from. */
import { contentText } from "@earendil-works/pi-ai";
import type { SessionRef } from "../shared/session/facts.ts";
import { branchOf, type Session } from "../shared/session/file.ts";
import { pacer } from "../shared/session/pacer.ts";
import { referenceTo, tagOf } from "../shared/session/reference.ts";
import { fullText, labelOf, type Step, stepsOfEntries, subjectOf } from "../shared/session/steps.ts";
import { arrivalOf, dataOf, importsOf, PARENT_LABEL } from "../shared/session/stored.ts";
import { changedFilesOf, groupedByFolder } from "../shared/session/touched-files.ts";
import { maskAndStripEscapes } from "../shared/text/mask.ts";
import { quote } from "../shared/text/quote.ts";
import { clip, counted, oneLine, sum } from "../shared/text/text.ts";
import type { Lookup } from "./tool.ts";

const CHANGED_FILES_TOKENS = 400;
const SUBJECT_TOKENS = 15;
const PASSAGE_LENGTH = 480;
/** Where to cut, best first. */
const BREAKS = ["\n\n", "\n", ". ", "。", " ", ","];

/**
 * A step as the search shows it. `label` says who spoke or which tool ran, and `subject` what a call was about. Those two
 * are masked only when they are shown.
 */
export interface Item {
	session: SessionRef;
	/** The line that introduces its session in a result. */
	title: string;
	at: number;
	/** Where its text starts in its entry. One entry can hold several steps, such as a draft and what the user added. */
	offset: number;
	kind: Step["kind"];
	failed: boolean;
	isCommand: boolean;
	/** An agent's message that ends its run, as opposed to a remark between tool calls. */
	isClosing: boolean;
	label: string;
	subject: string;
	text: string;
	/** The images themselves are too large to keep, and are read again when a reference asks for them. */
	imageCount: number;
	/** Left behind by a branch. It is not searched, but a reference still opens it. */
	abandoned: boolean;
}

export interface Passage {
	item: Item;
	/** The offset in the item's text. */
	start: number;
	text: string;
}

export interface History {
	ref: SessionRef;
	damaged: number;
	relatives: SessionRef[];
	/** As an ISO time. */
	started: string;
	items: Item[];
	passages: Passage[];
	/** Characters of text. */
	size: number;
}

/** What stands in brackets before an item's text from `start` on. A call's text starts with its own subject. */
export function headingOf(item: Item, start: number): string {
	const remarks = [
		item.imageCount > 0 && counted(item.imageCount, "image"),
		item.abandoned && "on an abandoned branch",
	];
	const label = [item.label, ...remarks].filter(Boolean).join(", ");
	const subject = start > 0 && item.subject ? `: ${oneLine(maskAndStripEscapes(item.subject), SUBJECT_TOKENS)}` : "";
	return `${referenceTo(item.session, item.at, item.offset + start)} ${label}${subject}`;
}

/** Covers the entries before position `end`. */
export async function historyOf(
	session: Session,
	{ signal, report }: Pick<Lookup, "signal" | "report">,
	end = session.entries.length,
): Promise<History> {
	const { ref, damaged, entries } = session;
	// A parent may have been branched since it handed off, and its successor still needs the branch that it came from.
	const handoffs = entries.filter((entry) => dataOf("handoff-link", entry)).map(({ id }) => id);
	const line = new Set([session.leafId, ...handoffs].flatMap((id) => branchOf(session, id)));
	const isOnLine = ({ at }: Step): boolean => entries[at] !== undefined && line.has(entries[at]);
	// This tool's own results only repeat other sessions.
	const steps = stepsOfEntries(entries).filter(
		(step) => step.at < end && !(step.kind === "tool" && step.name === "session_query"),
	);
	const started = String(session.header.timestamp ?? "");
	const title = quote(
		`session ${tagOf(ref)}`,
		oneLine(maskAndStripEscapes(`${started.slice(0, 10)} ${ref.name ?? ""}`), 20),
	);
	const items: Item[] = [];
	const passages: Passage[] = [];
	const entryLengths = new Map<number, number>();
	const pause = pacer(signal, () =>
		report(`Reading ${ref.name ?? ref.id}: ${Math.round((100 * items.length) / steps.length)}%`),
	);
	for (const step of steps) {
		const item: Item = {
			session: ref,
			title,
			at: step.at,
			offset: entryLengths.get(step.at) ?? 0,
			kind: step.kind,
			failed: step.kind === "tool" && step.outcome === "error",
			isCommand: step.kind === "tool" && typeof step.args.command === "string",
			isClosing: step.kind === "agent" && step.isClosing,
			label: labelOf(step),
			subject: step.kind === "tool" ? subjectOf(step) : "",
			text: maskAndStripEscapes(fullText(step)),
			imageCount: step.images.length,
			abandoned: !isOnLine(step),
		};
		items.push(item);
		entryLengths.set(step.at, item.offset + item.text.length);
		for (const { start, text } of item.abandoned ? [] : passagesOf(item.text)) passages.push({ item, start, text });
		await pause();
	}
	// No message lists all the changed files, so the list follows the last one.
	const files = maskAndStripEscapes(groupedByFolder(changedFilesOf(steps.filter(isOnLine))).join("\n"));
	const last = passages.at(-1)?.item;
	if (files && last) {
		const text = `Files changed, modified or written up to here:\n${clip(files, CHANGED_FILES_TOKENS)}`;
		passages.push({ item: { ...last, kind: "summary", label: "changed files", imageCount: 0, text }, start: 0, text });
	}
	const size = sum(items.map(({ text }) => text.length));
	return { ref, damaged, relatives: relativesOf(session), started, items, passages, size };
}

/** The passages join up to the whole text. Mask a text before cutting it: half a key is not recognised. */
export function passagesOf(text: string, length = PASSAGE_LENGTH): Omit<Passage, "item">[] {
	const passages: Omit<Passage, "item">[] = [];
	for (let start = 0, end = 0; start < text.length; start = end) {
		const isLast = text.length - start < length * 1.25;
		end = isLast ? text.length : start + cutOf(text.slice(start, start + length));
		passages.push({ start, text: text.slice(start, end) });
	}
	return passages;
}

function cutOf(window: string): number {
	for (const mark of BREAKS) {
		const at = window.lastIndexOf(mark);
		if (at > window.length / 3) return at + mark.length;
	}
	const splitsCharacter = /.[\ud800-\udbff]$/s.test(window);
	return window.length - Number(splitsCharacter);
}

/** The paths in `**Parent session:**` lines, which link a draft that was pasted into some other session. */
function parentsNamedIn(text: string): string[] {
	const [, ...rests] = text.split(PARENT_LABEL);
	return rests.flatMap((rest) => (rest.match(/^ *`([^`\n]+\.jsonl)`/) ?? rest.match(/^ *(\S+\.jsonl)/))?.[1] ?? []);
}

/** The sessions that it came from, nearest first. The record's lineage leads past a parent whose file is gone. */
export function relativesOf({ header, entries }: Pick<Session, "header" | "entries">): SessionRef[] {
	const facts = arrivalOf(entries)?.facts;
	const named = entries.flatMap((entry) =>
		entry.type === "message" && entry.message.role === "user"
			? parentsNamedIn(contentText(entry.message.content ?? ""))
			: [],
	);
	const byPath = [header.parentSession, ...named].flatMap((path) =>
		typeof path === "string" ? { id: path, path } : [],
	);
	return [...importsOf(entries), ...(facts?.lineage ?? []), ...(facts?.imports ?? []), ...byPath];
}
