/** The shape of a text: its lines, and which line each one stands under. */
import { tokens } from "../../../../shared/text.ts";

const HEADING = /^#{1,6} /;
const NUMBERED = /^(?:#{1,6} |- )?[*_]{0,2}(?:\p{L}{1,10} ?)?(\d{1,2})(?:[.):]\D|[．、）])/gmu;
const LIST_ITEM = /^\s*(?:[-*+•]|\(?\w{1,2}[.)]) /;
const LEADS_IN = /[:：][*_]*\s*$/;
/** A fenced block of moderate length or else a line, with the blank lines after it. */
const BLOCK_OR_LINE = /(?:[ \t]*```[^`\n]*\n[^`]{0,2000}```|[^\n]+)(?:\n[ \t]*(?=\n))*\n?/g;
/** A longer line is taken sentence by sentence. */
const LONG_LINE_TOKENS = 50;
const SENTENCE_END = /(?<=\D[.!?] |[。！？])(?=\S)/;

export interface Line {
	/** With the white space that follows it, so that the lines join up to the text. */
	text: string;
	/** The heading, lead-in or list item without which the line could mean something else. */
	parent?: Line;
	/** That of an item of a numbered list. */
	number?: number;
	isItem?: boolean;
	isHeading?: boolean;
	/** A heading, or a line that ends in a colon. It says nothing without what follows. */
	introduces?: boolean;
}

export function itemNumbersIn(text: string): number[] {
	return Array.from(text.matchAll(NUMBERED), ([, number]) => Number(number));
}

export function outlineOf(text: string): Line[] {
	const lines: Line[] = [];
	/** The lines that later ones may stand under, outermost first. */
	const open: { line: Line; depth: number }[] = [];
	for (const [whole] of text.matchAll(BLOCK_OR_LINE)) {
		const isLong = tokens(whole) > LONG_LINE_TOKENS && !whole.includes("```");
		const [first = "", ...sentences] = isLong ? whole.split(SENTENCE_END) : [whole];
		const before = open.at(-1)?.line;
		const depth = depthOf(whole, before !== undefined && (before.isItem || before.text.startsWith("```")));
		while ((open.at(-1)?.depth ?? Number.NEGATIVE_INFINITY) >= depth) open.pop();
		const start: Line = {
			text: first,
			parent: open.at(-1)?.line,
			number: first.includes("```") ? undefined : itemNumbersIn(first)[0],
			isItem: LIST_ITEM.test(first),
			isHeading: HEADING.test(first),
			introduces: HEADING.test(first) || LEADS_IN.test(first),
		};
		lines.push(start);
		let line = start;
		for (const sentence of sentences) {
			line = { text: sentence, parent: start };
			lines.push(line);
		}
		open.push({ line, depth: depthOf(whole, false) });
	}
	return lines;
}

/**
 * Headings hold lead-ins, which hold plain lines, which hold list items, which hold what is indented. A lead-in ends
 * with its list or its block of code.
 */
function depthOf(line: string, followsList: boolean): number {
	if (HEADING.test(line)) return line.indexOf(" ") - 10;
	const indent = line.length - line.trimStart().length;
	if (LIST_ITEM.test(line)) return indent * 3 + 2;
	return indent * 3 + (LEADS_IN.test(line) || followsList ? 0 : 1);
}
