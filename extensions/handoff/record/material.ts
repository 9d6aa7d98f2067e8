/** Copies the picked items into the record, or without picks the newest ones. */
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Step } from "../../shared/session/steps.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { counted, sum, tokens } from "../../shared/text/text.ts";
import { startAndEnd } from "./cuts.ts";
import { type Copied, type Lines, labelOfFile, nameOfLines } from "./items.ts";
import { type Entry, keyOf, type Page, type Quoted, type ReferenceOf } from "./page.ts";
import { type Picked, titleOf } from "./picks.ts";

/** The share of the budget that a writer is told of. Picks get a little more, since it can only estimate sizes. */
export const MATERIAL_SHARE = 4 / 7;
const PICKS_SHARE = 0.65;
/** What a first pick that does not fit whole can count on. */
const FIRST_PICK_SHARE = 0.6;
/** What is left of the room goes to no single item that has to be cut, unless a writer picked it. */
const UNPICKED_CUT_SHARE = 0.25;
const LEAST_USEFUL_TOKENS = 100;
const LINES_AROUND_WORDS = { before: 3, after: 40 };
const MOST_FILE_BYTES = 2 ** 20;

export interface MaterialSource {
	cwd: string;
	/** What becomes of a file: it is only `named`, copied from the `log`, or read from `disk` if it has changed. */
	files: "named" | "log" | "disk";
	/** A picked message is shown in its place in the conversation. */
	conversation: Entry[];
	referenceOf: ReferenceOf;
	steps: Step[];
}

/** What was copied. `isWhole` says that nothing of the item's step was left out. */
export interface Copy {
	title: string;
	key: string;
	step: Step;
	isWhole: boolean;
}

export function addPicks(page: Page, picks: Picked[], source: MaterialSource): Copy[] {
	const room = page.allow(PICKS_SHARE);
	const nameOf = ({ item, lines, words }: Picked): string => `${item.subject} ${item.text} ${lines} ${words}`;
	const distinct = [...new Map(picks.map((pick) => [nameOf(pick), pick])).values()];
	const entries = distinct.map((pick, place) => entryOf(pick, place, source, room.left));
	// Even a pick that finds no room is named.
	for (const entry of entries.filter(({ section }) => section === "material")) {
		const label = [entry.label, "not copied", entry.subject === undefined && entry.ref].filter(Boolean).join(", ");
		room.upTo({ ...entry, label, text: entry.subject === undefined ? entry.text : "" }, LEAST_USEFUL_TOKENS / 4);
	}
	const others = sum(entries.slice(1).map(({ text }) => tokens(text)));
	const tooLarge = entries.filter((entry, at) => {
		if (room.whole(entry)) return false;
		if (at === 0) room.upTo(entry, Math.max(room.left * FIRST_PICK_SHARE, room.left - others));
		return true;
	});
	const uncut = tooLarge.filter((entry) => entry !== entries[0]);
	for (const [at, entry] of uncut.entries()) {
		const most = room.left / (uncut.length - at);
		if (most >= LEAST_USEFUL_TOKENS) room.upTo(entry, most);
	}
	return distinct.map(({ item, lines, words }, at) => ({
		title: titleOf(item),
		key: keyOf(entries[at] as Entry),
		step: item.step,
		isWhole: !lines && !words && !tooLarge.includes(entries[at] as Entry),
	}));
}

/** They stand after the `picked` ones. */
export function addNewest(page: Page, items: Copied[], source: MaterialSource, share: number, picked: number): Copy[] {
	const room = page.allow(share);
	const copies: Copy[] = [];
	for (const [age, item] of items.toReversed().entries()) {
		if (room.left < LEAST_USEFUL_TOKENS) break;
		const entry = entryOf({ item }, picked + age, source, room.left);
		if (!entry.text.trim()) continue;
		const isWhole = room.whole(entry);
		if (entry.section !== "material") continue;
		const most = Math.max(room.left * UNPICKED_CUT_SHARE, LEAST_USEFUL_TOKENS);
		if (isWhole || room.upTo(entry, most))
			copies.push({ title: titleOf(item), key: keyOf(entry), step: item.step, isWhole });
	}
	return copies;
}

function entryOf({ item, lines, words }: Picked, place: number, source: MaterialSource, room: number): Entry {
	const { step, subject, file } = item;
	const isPart = lines !== undefined || words !== undefined;
	const said = subject === undefined && !isPart ? maskAndStripEscapes(item.text).trim() : undefined;
	const message = said && source.conversation.findLast(({ text }) => text === said);
	if (message) return message;

	const entry = { section: "material", place, subject, ref: source.referenceOf(step), cut: startAndEnd } as const;
	if (file && source.files === "named") return { ...entry, label: "file", text: "" };
	const age =
		step.kind === "tool" &&
		!file &&
		source.steps.filter((each) => each.kind === "tool" && each.time > step.time).length;
	const logged = { text: item.text, label: age ? `${item.label}, ${counted(age, "call")} ago` : item.label };
	const now = fileNow(item, source, isPart);
	// Of a file that is too large, the edits say more than its start does.
	const { label, text } = now && (isPart || !file?.isOnlyEdits || tokens(now.text) < room) ? now : logged;
	// A part of a file counts its lines from where the read began.
	const skipped = text === logged.text ? (file?.lines?.[0] ?? 1) - 1 : 0;
	const part = lines
		? linesOf(text, lines[0] > skipped ? [lines[0] - skipped, lines[1] - skipped] : lines)
		: words && around(text, words);
	if (!part) return { ...entry, label, text };
	const which = lines ? nameOfLines(lines) : "the lines around some words";
	return { ...entry, label: [label, which, !file && entry.ref].filter(Boolean).join(", "), text: part };
}

/** Nothing if the log has the file as it is, or if it cannot be copied as text. */
function fileNow({ file, step, label, text }: Copied, source: MaterialSource, isPart: boolean): Quoted | undefined {
	// A read from before a compaction has no text, since it may have been hidden.
	if (!file || !text) return undefined;
	try {
		const path = resolve(source.cwd, file.path);
		const stats = statSync(path);
		const isChanged = stats.ctimeMs >= step.time + 1;
		if (source.files !== "disk") return isChanged ? { label: `${label}, may have changed since`, text } : undefined;
		// Edits were made in an older text, which lacks what a script did in between.
		if (!isChanged && !file.isEdited && !(isPart && file.lines)) return undefined;
		const now = stats.isFile() && stats.size <= MOST_FILE_BYTES ? readFileSync(path, "utf8") : "\0";
		if (now.includes("\0")) return undefined;
		const lines = isPart ? undefined : file.lines;
		return { label: labelOfFile(lines, "as it is now"), text: lines ? linesOf(now, lines) : now };
	} catch {
		// It is gone or unreadable, and the log has what is known of it.
		return undefined;
	}
}

function linesOf(text: string, [from, to]: Lines): string {
	return maskAndStripEscapes(text)
		.split("\n")
		.slice(Math.max(0, from - 1), to)
		.join("\n");
}

/** Empty if the words are nowhere. */
function around(text: string, words: string): string {
	const lines = maskAndStripEscapes(text).split("\n");
	const { before, after } = LINES_AROUND_WORDS;
	const kept: string[] = [];
	let end = 0;
	for (const [at, line] of lines.entries()) {
		if (!line.toLowerCase().includes(words.toLowerCase())) continue;
		if (at - before > end) kept.push("[…]");
		kept.push(...lines.slice(Math.max(end, at - before), at + after));
		end = at + after;
	}
	return [...kept, ...(end > 0 && end < lines.length ? ["[…]"] : [])].join("\n");
}
