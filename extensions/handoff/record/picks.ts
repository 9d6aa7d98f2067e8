/** The list of items that a writer is shown, and the line with which it picks from them. */
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { head, oneLine, sum, tokens } from "../../shared/text/text.ts";
import { type Copied, type Item, type Lines, nameOfLines } from "./items.ts";

/** For a line's subject, and as much again for the start of a result. */
const PART_TOKENS = { most: 26, least: 8 };
/** What is this short, the notes can state. */
const SMALL_ITEM_TOKENS = 50;
/** Enough to hold any credential that starts within a line of the list, so that it is masked before it is cut. */
const MASKED_TOKENS = 300;
/**
 * Models put emphasis or a bullet around the word, "items" before the numbers, or the numbers on the lines below.
 * A bullet with a word after its first number, such as "Keep: 3 retries", is one of the notes.
 */
const KEEP_LINE =
	/^(?![ \t]*[-*] [^\d\n]*\d+ [a-z])[ \t>*_#`-]*Keep[*_`]* ?[:：][*_` \t]*((?:(?:items? )?\W{0,2}\d.*|\S*)(?:\n[ \t*-]*\d[\d, ]*$)*)[ \t]*$/gim;
/** In "13:40-120, 200-260", both ranges are lines of item 13. */
const FURTHER_LINES = /(?<=(\d+): ?\d+[-–]\d+(?:, ?\d+[-–]\d+)*), ?(?=\d+[-–]\d)/g;
const PICK = /(\d+)(?:: ?(?:(\d+) ?[-–] ?(\d+)|["“]([^"”]+)["”])|[-–](\d+))?/g;

/** An item, or a part of it: some `lines`, or the places where some `words` stand. */
export interface Picked {
	item: Copied;
	lines?: Lines;
	words?: string;
}

/** What was picked, and when. Nobody has chosen among the items that came later. */
export interface Choice {
	picks: Picked[];
	time: number;
}

/** A `cd` that starts each command would make them all look alike. */
export function titleOf({ label, subject, text }: Copied, most = PART_TOKENS.most): string {
	return `${label.replace("not the user, ", "").split(",")[0]} ${startOf(subject?.replace(/^cd \S+ && /, "") ?? text, most)}`;
}

function startOf(text: string, most: number): string {
	return oneLine(maskAndStripEscapes(head(text, MASKED_TOKENS)), most);
}

/**
 * One line for each item, within `budget`: the lines get shorter, and then the oldest go. A writer that has not got the
 * whole context needs every call `withResults`, since that is all that it learns of most.
 */
export function listOf(items: Item[], budget: number, withResults: boolean): string {
	const listed = withResults ? items : items.filter((item) => item.file || tokens(item.text) >= SMALL_ITEM_TOKENS);
	const newest = listed.slice(-Math.floor(budget / PART_TOKENS.least) || listed.length);
	const parts = newest.map((item) => {
		const { step, file, text } = item;
		const call = step.kind === "tool" && !file ? step : undefined;
		const marks = [
			file?.lines && nameOfLines(file.lines),
			file?.isOnlyEdits && "or its file",
			call?.outcome === "error" && "failed",
		];
		return {
			lead: `${item.number} `,
			title: titleOf(item),
			size: ` (${[...marks.filter(Boolean), Math.ceil(tokens(text) / 10) * 10].join(", ")})`,
			result: withResults && call ? startOf(call.text, PART_TOKENS.most) : "",
		};
	});
	for (let most = PART_TOKENS.most; ; most -= 2) {
		const lines = parts.map(({ lead, title, size, result }) => {
			// The name of a file is at the end of its path.
			const shown = title.startsWith("file ") ? title : oneLine(title, most + 2);
			return lead + shown + size + (result && ` → ${oneLine(result, most)}`);
		});
		let excess = sum(lines.map((line) => tokens(`${line}\n`))) - budget;
		if (excess > 0 && most > PART_TOKENS.least) continue;
		while (excess > 0 && lines.length > 0) excess -= tokens(`${lines.shift()}\n`);
		return lines.join("\n");
	}
}

/** Takes the `Keep` line off a reply. There are no `picks` without a usable one, and an empty list is a choice. */
export function splitReply(reply: string, items: Item[]): { notes: string; picks: Picked[] | undefined } {
	const line = [...reply.matchAll(KEEP_LINE)].at(-1);
	if (!line) return { notes: reply, picks: undefined };
	const notes = (reply.slice(0, line.index) + reply.slice(line.index + line[0].length)).trim();
	const given = (line[1] ?? "").replace(/("[^"]*")|\([^)]*\)/g, "$1").replace(FURTHER_LINES, ", $1:");
	const picks = [...given.matchAll(PICK)].flatMap(([, first, from, to, words, last = first]) =>
		items
			.filter(({ number }) => number >= Number(first) && number <= Number(last))
			.map((item): Picked => ({ item, words, lines: from ? [Number(from), Number(to)] : undefined })),
	);
	return { notes, picks: picks.length === 0 && /[\d./]\w/.test(given) ? undefined : picks };
}
