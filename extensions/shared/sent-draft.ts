/** Tells the lines that a user added to a draft from those that an agent wrote, which must never pass for the user's. */
import type { Arrival } from "./stored.ts";
import { likeness, pairsOf } from "./suggest.ts";

/** A shorter line could be part of the notes by chance. */
const SHORTEST_FRAGMENT = 16;
/** A line this much like one that has gone is that line, corrected. */
const CORRECTED_LIKENESS = 0.65;
/** The words that the user may put after an agent's line are theirs from this length on. */
const SHORTEST_ADDITION = 12;
/** Bounds the time if a long paste replaced the draft. */
const MOST_COMPARED = 300;

/** An editor may change white space, and wrap or shorten lines. */
const squash = (text: string): string => text.replace(/\s+/g, "");

export function splitDraft(sent: string, { draft, generated }: Arrival): { generated: string; added: string } {
	const lines = sent.split("\n");
	const unmatched = Map.groupBy(generated.split("\n").filter(squash), squash);
	const isUnchanged = lines.map((line) => unmatched.get(squash(line))?.pop() !== undefined);
	const gone = [...unmatched.values()]
		.flat()
		.slice(0, MOST_COMPARED)
		.map((line) => ({ text: line.trim(), pairs: pairsOf(line) }));
	const original = new Set(draft.split("\n").map(squash));
	const whole = squash(generated);

	/** The agent's part of a line that is not as it was generated. The rest is the user's. */
	function agentsPart(line: string): string {
		if (original.has(squash(line))) return "";
		if (squash(line).length >= SHORTEST_FRAGMENT && whole.includes(squash(line))) return line;
		const kept = gone.find(({ text }) => text.length >= SHORTEST_FRAGMENT && line.includes(text))?.text;
		if (kept && line.length - kept.length >= SHORTEST_ADDITION) return kept;
		const pairs = pairsOf(line);
		return gone.some((each) => likeness(pairs, each.pairs) >= CORRECTED_LIKENESS) ? line : "";
	}

	const agents = lines.map((line, at) => (isUnchanged[at] ? line : agentsPart(line)));
	const added = lines
		.flatMap((line, at) => {
			const part = agents[at];
			if (part === line && line) return [];
			return part ? line.replace(part, "").trim() : line;
		})
		.join("\n")
		.replace(/\n{3,}/g, "\n\n");
	return { generated: agents.filter(Boolean).join("\n"), added: added.trim().replace(/^# /, "") };
}
