/** Ways to shorten a text. Each marks what it left out. */

import { groupedByFolder } from "../../shared/session/touched-files.ts";
import { clip, head, tail, tokens } from "../../shared/text/text.ts";

/** How much of a list is kept from one try to the next. */
const SHRINK = 0.9;
const GAP = "[…]";
/**
 * A heading, a line that ends in a colon, or the first of a paragraph. Without it, "forbidden:" and a list would read
 * as a list of orders.
 */
const LEAD_IN = /^#.{0,120}$|^.{0,120}[:：][*_]*[ \t]*$|(?<=\n\n)\p{L}.{0,120}$/gmu;
const END_SHARE = 0.35;

/** The start and the end of a message, where requests and conclusions stand. The end keeps its lead-in. */
export function startAndEnd(text: string, limit: number): string {
	if (tokens(text) <= limit) return text;
	const end = wholeLinesAtEnd(text, limit * END_SHARE);
	const before = text.slice(0, text.length - end.length);
	const leadIn = [...before.matchAll(LEAD_IN)].at(-1);
	const room = limit - tokens(`${end}\n${GAP}\n${leadIn?.[0] ?? ""}\n${GAP}\n`);
	const start = head(before, room).replace(/(?<=.)\n.{0,200}$/, "");
	if (!end || !start) return clip(text, limit);
	const middle = leadIn && leadIn.index >= start.length ? [GAP, leadIn[0], GAP] : [GAP];
	return [start, ...middle, end].join("\n");
}

/** Empty if the last line alone is too long. */
export function wholeLinesAtEnd(text: string, limit: number): string {
	const end = tail(text, limit);
	return end === text ? text : end.replace(/^.*\n*/, "");
}

/** The end of a command's output, from the start of a line unless one line fills the room. */
export function lastLines(text: string, limit: number): string {
	const end = wholeLinesAtEnd(text, limit - 1);
	return end === text || !end ? tail(text, limit) : `…\n${end}`;
}

function fitItems(items: string[], limit: number, dropped: number, write: (kept: string[]) => string[]): string {
	// No item takes less than a token.
	for (let count = Math.min(items.length, Math.floor(limit)); ; count = Math.floor(count * SHRINK)) {
		const rest = items.length - count + dropped;
		const text = [...write(items.slice(0, count)), ...(rest > 0 ? [`[${rest} more left out]`] : [])].join("\n");
		if (count <= 0 || tokens(text) <= limit) return text;
	}
}

export function firstLines(text: string, limit: number): string {
	return fitItems(text.split("\n"), limit, 0, (lines) => lines);
}

/** `dropped` counts paths that the text no longer holds. */
export function firstPaths(text: string, limit: number, dropped = 0): string {
	return fitItems(text.split("\n"), limit, dropped, groupedByFolder);
}
