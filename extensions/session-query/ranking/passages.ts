/** Cuts a text into passages that are short enough to rank and to quote one by one. */

const PASSAGE_LENGTH = 480;
/** Where to cut, best first. */
const BREAKS = ["\n\n", "\n", ". ", "。", " ", ","];

export interface Passage {
	/** The offset in the whole text. */
	start: number;
	text: string;
}

/** The passages join up to the whole text. Mask a text before cutting it: half a key is not recognised. */
export function passagesOf(text: string, length = PASSAGE_LENGTH): Passage[] {
	const passages: Passage[] = [];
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
