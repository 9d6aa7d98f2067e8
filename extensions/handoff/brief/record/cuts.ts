/** Ways to shorten a text that holds one item a line. Each says how many items it left out. */
import { tail, tokens } from "../../../shared/text.ts";
import { groupedByFolder } from "../../../shared/touched-files.ts";

/** How much of a list is kept from one try to the next. */
const SHRINK = 0.9;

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

/** The end of a command's output, from the start of a line unless one line fills most of the room. */
export function lastLines(text: string, limit: number): string {
	const end = tail(text, limit);
	const lineStart = end.indexOf("\n");
	return end === text || lineStart < 0 || lineStart > end.length * 0.7 ? end : `…${end.slice(lineStart)}`;
}

/** `dropped` counts paths that the text no longer holds. */
export function firstPaths(text: string, limit: number, dropped = 0): string {
	return fitItems(text.split("\n"), limit, dropped, pathLines);
}

/** A folder is named once, unless only one of its files is listed. */
function pathLines(paths: string[]): string[] {
	const folders = Map.groupBy(paths, (path) => path.replace(/[^/\\]*$/, ""));
	return [...folders.values()].flatMap((files) => (files.length > 1 ? groupedByFolder(files) : files));
}
