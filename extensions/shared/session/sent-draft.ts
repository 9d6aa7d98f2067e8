/** Tells apart the lines of a draft as it was sent: an agent's, an agent's that the user changed, and the user's own. */

import { likeness, pairsOf } from "../text/suggest.ts";
import type { Arrival } from "./stored.ts";

/** A shorter line could be part of the notes by chance. */
const SHORTEST_FRAGMENT = 16;
/** A line this much like one that has gone is that line, changed. */
const EDITED_LIKENESS = 0.65;
/** Bounds the time if a long paste replaced the draft. */
const MOST_COMPARED = 300;

type Author = "generated" | "edited" | "added";

/** An editor may change white space and wrap lines, which is no edit. */
const squash = (text: string): string => text.replace(/\s+/g, "");

export function splitDraft(sent: string, { draft, generated }: Arrival): Record<Author, string> {
	const lines = sent.split("\n");
	const unmatched = Map.groupBy(generated.split("\n").filter(squash), squash);
	const isUnchanged = lines.map((line) => unmatched.get(squash(line))?.pop() !== undefined);
	const gone = [...unmatched.values()].flat().slice(0, MOST_COMPARED);
	const others = squash(lines.filter((_, at) => !isUnchanged[at]).join(""));
	const wrapped = gone.map(squash).filter((line) => others.includes(line));
	const candidates = gone.map((line) => ({ text: squash(line), pairs: pairsOf(line) }));
	const original = new Set(draft.split("\n").map(squash));

	function authorOf(line: string): Author {
		const [text, pairs] = [squash(line), pairsOf(line)];
		if (original.has(text)) return "added";
		if (wrapped.join("").includes(text)) return "generated";
		const holds = (outer: string, inner: string): boolean => inner.length >= SHORTEST_FRAGMENT && outer.includes(inner);
		const isEdit = candidates.some(
			(each) => holds(each.text, text) || holds(text, each.text) || likeness(pairs, each.pairs) >= EDITED_LIKENESS,
		);
		return isEdit ? "edited" : "added";
	}

	const parts = Object.groupBy(lines, (line, at) => (isUnchanged[at] ? "generated" : authorOf(line)));
	const textOf = (author: Author): string =>
		(parts[author] ?? [])
			.join("\n")
			.replace(/\n{3,}/g, "\n\n")
			.trim();
	return { generated: textOf("generated"), edited: textOf("edited"), added: textOf("added").replace(/^# /, "") };
}
