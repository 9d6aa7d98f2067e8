/**
 * How session text is shown to a model. A speaker's label starts a line, and every further line of the text is
 * indented, so nothing in it can pose as a heading or as another speaker.
 */
import { maskAndStripEscapes } from "./mask.ts";

/** Markdown still takes a line for a heading after up to three spaces. */
const INDENT = "\t";

/** `[label] text`, masked. Text that is to be cut must be masked before that too, or half a key could survive. */
export function quote(label: string, text: string): string {
	const speaker = maskAndStripEscapes(label).replace(/\s+/g, " ");
	return `[${speaker}] ${maskAndStripEscapes(text).replace(/[\n\u2028\u2029]/g, `\n${INDENT}`)}`;
}
