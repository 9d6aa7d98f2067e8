/** Shortens a message without changing its sense: by whole lines, each under its lead-in, with every gap marked. */
import { clip, tokens } from "../../../../shared/text.ts";
import { rarities } from "./distinctness.ts";
import { type Line, outlineOf } from "./outline.ts";

const GAP = "[…]";
const GAP_TOKENS = tokens(`${GAP}\n`);
/** No line takes more of the room than this, unless the others leave it more. */
const LINE_SHARE = 0.5;
/** A sentence of ordinary length is kept whole or not at all. */
const SENTENCE_TOKENS = 70;
/** A line stands out from a pasted log if it is this many times rarer than the median line. */
const STANDS_OUT = 3;

type Picker = (lines: Line[]) => Line[];

/**
 * Keeps the `essential` lines, and the first and the last, since requests and conclusions stand there. Then come the
 * outline of a numbered list, the `telling` lines, and as much as fits from the top.
 */
export function abridge(text: string, limit: number, telling: Picker = rareLines, essential?: Picker): string {
	if (tokens(text) <= limit) return text;
	const lines = outlineOf(text);
	const wanted = [
		essential?.(lines) ?? [],
		lines.slice(0, 1),
		lines.slice(-1),
		lines.filter(({ number }) => number !== undefined),
		telling(lines).filter((line) => !line.introduces),
	];
	return withLines(lines, wanted.flat(), limit, lines);
}

function rareLines(lines: Line[]): Line[] {
	const rarity = rarities(lines.map(({ text }) => text));
	const median = rarity.toSorted((a, b) => a - b)[rarity.length >> 1] ?? 0;
	return lines.filter((_, at) => (rarity[at] ?? 0) > median * STANDS_OUT);
}

/** The text of `lines` with those of `wanted` that fit, and then those of `filler` up to the first that does not. */
export function withLines(lines: Line[], wanted: Line[], limit: number, filler: Line[] = []): string {
	const size = [...new Set([...wanted, ...filler])].reduce((total, line) => total + tokens(line.text), 0);
	const positions = new Map(lines.map((line, at) => [line, at]));
	const kept = new Map<number, string>();
	let room = limit - GAP_TOKENS;

	/** Keeps a line together with those that it stands under, or none of them. */
	function keep(line: Line): boolean {
		const added = new Map<number, string>();
		let growth = 0;
		for (let each: Line | undefined = line; each; each = each.parent) {
			const at = positions.get(each) ?? 0;
			if (kept.has(at)) break;
			const leftByOthers = limit - size + tokens(each.text) - 3 * GAP_TOKENS;
			const isAlone = at > 0 && at < lines.length - 1 && !kept.has(at - 1) && !kept.has(at + 1);
			const text = clip(each.text, Math.max(SENTENCE_TOKENS, limit * LINE_SHARE, leftByOthers));
			growth += tokens(text) + (isAlone ? GAP_TOKENS : 0);
			if (growth > room) return false;
			added.set(at, text);
		}
		room -= growth;
		for (const [at, text] of added) kept.set(at, text);
		return true;
	}

	for (const line of wanted) keep(line);
	// A heading or lead-in comes with the first line under it.
	filler.filter((line) => !line.introduces).every(keep);
	const parts = lines.map((line, at) => {
		const endsGap = at === lines.length - 1 || kept.has(at + 1);
		return kept.get(at) ?? (endsGap ? GAP + (line.text.endsWith("\n") ? "\n" : " ") : "");
	});
	return parts.join("").trimEnd();
}
