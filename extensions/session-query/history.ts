/** One session as a query sees it: its steps, masked and cut into short passages. */
import type { SessionRef } from "../shared/facts.ts";
import { maskAndStripEscapes } from "../shared/mask.ts";
import { pacer } from "../shared/pacer.ts";
import { type Passage, passagesOf } from "../shared/ranking/passages.ts";
import { referenceTo } from "../shared/reference.ts";
import { branchOf, type Session } from "../shared/session-file.ts";
import { fullText, labelOf, type Step, stepsOfEntries, subjectOf } from "../shared/steps.ts";
import { dataOf } from "../shared/stored.ts";
import { counted, oneLine } from "../shared/text.ts";
import { changedFilesOf } from "../shared/touched-files.ts";
import { relativesOf } from "./relatives.ts";
import type { Progress } from "./tool-shape.ts";

/** A step as the search shows it. `label` says who spoke or which tool ran, and `subject` what a call was about. */
export interface Item {
	session: SessionRef;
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

export interface ItemPassage extends Passage {
	item: Item;
}

export interface History {
	ref: SessionRef;
	damaged: number;
	relatives: SessionRef[];
	/** Newest first. */
	changedFiles: string[];
	items: Item[];
	passages: ItemPassage[];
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
	const subject = start > 0 && item.subject ? `: ${item.subject}` : "";
	return `${referenceTo(item.session, item.at, item.offset + start)} ${label}${subject}`;
}

/** Covers the entries before position `end`. */
export async function historyOf(
	session: Session,
	{ signal, report }: Progress,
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
	const items: Item[] = [];
	const passages: ItemPassage[] = [];
	const entryLengths = new Map<number, number>();
	const pause = pacer(signal, () =>
		report(`Reading ${ref.name ?? ref.id}: ${Math.round((100 * items.length) / steps.length)}%`),
	);
	for (const step of steps) {
		const item: Item = {
			session: ref,
			at: step.at,
			offset: entryLengths.get(step.at) ?? 0,
			kind: step.kind,
			failed: step.kind === "tool" && step.outcome === "error",
			isCommand: step.kind === "tool" && typeof step.args.command === "string",
			isClosing: step.kind === "agent" && step.isClosing,
			label: maskAndStripEscapes(labelOf(step)),
			subject: step.kind === "tool" ? oneLine(maskAndStripEscapes(subjectOf(step)), 15) : "",
			text: maskAndStripEscapes(fullText(step)),
			imageCount: step.images.length,
			abandoned: !isOnLine(step),
		};
		items.push(item);
		entryLengths.set(step.at, item.offset + item.text.length);
		for (const { start, text } of item.abandoned ? [] : passagesOf(item.text)) passages.push({ item, start, text });
		await pause();
	}
	const changedFiles = changedFilesOf(steps.filter(isOnLine)).map(maskAndStripEscapes);
	const size = items.reduce((sum, { text }) => sum + text.length, 0);
	return { ref, damaged, relatives: relativesOf(session), changedFiles, items, passages, size };
}
