/** Tells the lines that a user added to a draft from those that an agent wrote, which must never pass for the user's. */
import type { Arrival } from "./stored.ts";

/** A shorter line could be part of the notes by chance. */
const SHORTEST_FRAGMENT = 16;

/** An editor may change white space, and wrap or shorten lines. */
const squash = (text: string): string => text.replace(/\s+/g, "");

export function splitDraft(sent: string, { draft, generated }: Arrival): { generated: string; added: string } {
	const unmatched = Map.groupBy(generated.split("\n").filter(squash), squash);
	const original = new Set(draft.split("\n").map(squash));
	const whole = squash(generated);
	const isFragment = (line: string): boolean =>
		line.length >= SHORTEST_FRAGMENT && !original.has(line) && whole.includes(line);
	const lines = Object.groupBy(sent.split("\n"), (line) =>
		unmatched.get(squash(line))?.pop() || isFragment(squash(line)) ? "generated" : "added",
	);
	const added = (lines.added ?? []).join("\n").replace(/\n{3,}/g, "\n\n");
	return { generated: (lines.generated ?? []).join("\n"), added: added.trim().replace(/^# /, "") };
}
