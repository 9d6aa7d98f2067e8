/** One session's index: its steps cut into short passages, each masked and indexed once. */

import type { SessionRef } from "../shared/facts.ts";
import { maskAndStripEscapes } from "../shared/mask.ts";
import { pacer } from "../shared/pacer.ts";
import { branchOf, type Session } from "../shared/session-file.ts";
import { fullText, labelOf, type Step, stepsOfEntries, subjectOf } from "../shared/steps.ts";
import { dataOf } from "../shared/stored.ts";
import { oneLine } from "../shared/text.ts";
import { changedFilesOf } from "../shared/touched-files.ts";
import { relativesOf } from "./relatives.ts";
import { createTermIndex, type TermIndex } from "./term-index.ts";

const PASSAGE_LENGTH = 480;

/** A step as the search shows it. `label` says who spoke or which tool ran, and `subject` what a call was about. */
export interface Item {
	at: number;
	kind: Step["kind"];
	failed: boolean;
	label: string;
	subject: string;
	text: string;
	/** Left behind by a branch. It is not searched, but a reference still opens it. */
	abandoned: boolean;
}

export interface Passage {
	item: Item;
	start: number;
	end: number;
}

export interface SessionIndex {
	ref: SessionRef;
	damaged: number;
	relatives: SessionRef[];
	/** Newest first. */
	changedFiles: string[];
	items: Item[];
	passages: Passage[];
	terms: TermIndex;
	/** Characters of text. */
	size: number;
}

export interface Progress {
	signal: AbortSignal | undefined;
	report: (text: string) => void;
}

/** Indexes the entries before position `end`. */
export async function indexSession(
	session: Session,
	{ signal, report }: Progress,
	end = session.entries.length,
): Promise<SessionIndex> {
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
	const passages: Passage[] = [];
	const pause = pacer(signal, () =>
		report(`Indexing ${ref.name ?? ref.id}: ${Math.round((100 * items.length) / steps.length)}%`),
	);
	const seen = new Set<string>();
	const terms = createTermIndex();
	for (const step of steps) {
		const item: Item = {
			at: step.at,
			kind: step.kind,
			failed: step.kind === "tool" && step.outcome === "error",
			label: maskAndStripEscapes(labelOf(step)),
			subject: step.kind === "tool" ? oneLine(maskAndStripEscapes(subjectOf(step)), 15) : "",
			text: maskAndStripEscapes(fullText(step)),
			abandoned: !isOnLine(step),
		};
		items.push(item);
		for (const [start, stop] of item.abandoned ? [] : cuts(item.text)) {
			const text = item.text.slice(start, stop);
			if (step.kind === "tool" && seen.has(text)) continue;
			seen.add(text);
			terms.add(text);
			passages.push({ item, start, end: stop });
			await pause();
		}
	}
	const changedFiles = changedFilesOf(steps.filter(isOnLine)).map(maskAndStripEscapes);
	const size = items.reduce((sum, { text }) => sum + text.length, 0);
	return { ref, damaged, relatives: relativesOf(session), changedFiles, items, passages, terms, size };
}

/** Cuts at a paragraph if it can, then at a line, a sentence or a word. */
function* cuts(text: string): Generator<[start: number, end: number]> {
	for (let start = 0, end = 0; start < text.length; start = end) {
		const window = text.slice(start, start + PASSAGE_LENGTH);
		const breaks = ["\n\n", "\n", ". ", " ", ","].map((mark) => window.lastIndexOf(mark) + mark.length);
		const isLast = text.length - start < PASSAGE_LENGTH * 1.25;
		end = isLast ? text.length : start + (breaks.find((at) => at > PASSAGE_LENGTH / 3) ?? PASSAGE_LENGTH);
		yield [start, end];
	}
}
