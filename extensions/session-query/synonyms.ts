/** Words that stand for each other in talk about software. Each line of the file is a group; `-` joins a phrase. */
import { readFileSync } from "node:fs";
import { fold } from "../shared/ranking/letters.ts";
import { ENDINGS, formsOf } from "../shared/ranking/terms.ts";

const GROUPS = readFileSync(new URL("synonyms.txt", import.meta.url), "utf8")
	.split("\n")
	.map((line) => line.trim().split(" ").map(fold));

export function synonymsOf(term: string): string[] {
	const forms = new Set(
		formsOf(term).flatMap(({ text, rest }) => [
			text,
			...(rest === "an ending" ? ENDINGS.map((ending) => text + ending) : []),
		]),
	);
	return GROUPS.filter((group) => group.some((word) => forms.has(word)))
		.flat()
		.filter((word) => !forms.has(word));
}
