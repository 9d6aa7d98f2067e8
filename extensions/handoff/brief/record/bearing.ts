/** How much texts bear on what the successor is to do. */
import { type Ranked, rank } from "../../../shared/ranking/rank.ts";
import { termsOf } from "../../../shared/ranking/terms.ts";
import { clip } from "../../../shared/text.ts";
import { itemsNamed } from "./conversation/plans.ts";
import type { Source } from "./section.ts";

/** What the terms of each text count for, beside the goal's. */
const WEIGHT = { replies: 0.3, requests: 0.2, openRequests: 0.8, namedItems: 0.8, notes: 0.7, name: 1.8 };
const LAST = { replies: 3, requests: 2 };
const QUERY_TOKENS = 400;
/** Identifiers and file names, as opposed to ordinary words. */
const NAME = /[\p{L}\p{N}]{1,40}(?:[_.][\p{L}\p{N}]{2,40})+|\b[A-Za-z][a-z]{1,40}[A-Z]\w*|\b[A-Z]{1,9}\d+\b/gu;

/** The identifiers and file names that the goal and the notes hold. */
export function namesIn({ goal, notes }: Source): string[] {
	return [...new Set([goal, notes].flatMap((text) => clip(text, QUERY_TOKENS).match(NAME) ?? []))];
}

/** A goal such as "do it" names nothing, so the end of the conversation counts too, at a lower weight. */
export function bearingOf(texts: string[], { goal, notes, steps, facts }: Source): Ranked[] {
	const last = (kind: string, count: number): string[] =>
		steps
			.filter((step) => step.kind === kind)
			.slice(-count)
			.map(({ text }) => text);
	const queries = [
		{ text: last("agent", LAST.replies).join("\n"), weight: WEIGHT.replies },
		{ text: last("user", LAST.requests).join("\n"), weight: goal ? WEIGHT.requests : WEIGHT.openRequests },
		{ text: itemsNamed(facts.conversation, goal), weight: WEIGHT.namedItems },
		{ text: notes, weight: WEIGHT.notes },
		{ text: goal, weight: 1 },
	].map(({ text, weight }) => ({ text: clip(text, QUERY_TOKENS), weight }));
	const weights = new Map<string, number>();
	for (const { text, weight } of queries) {
		const names = new Set(text.match(NAME)?.map((name) => termsOf(name)[0]));
		for (const term of termsOf(text)) {
			weights.set(term, Math.max(weights.get(term) ?? 0, names.has(term) ? weight * WEIGHT.name : weight));
		}
	}
	return rank(texts, queries.map(({ text }) => text).join("\n"), weights);
}
