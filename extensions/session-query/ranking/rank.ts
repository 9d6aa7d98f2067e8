/** Scores plain texts for a query, by the words that they share with it in any form. Rare words count most. */
import { createScanner } from "./scanner.ts";
import { termsOf } from "./terms.ts";

export interface Ranked {
	/** The sum of `terms`. Zero if the text holds none; comparable only within one call. */
	score: number;
	/** The query's terms that the text holds, folded as `termsOf` gives them, and what each adds to the score. */
	terms: ReadonlyMap<string, number>;
}

const NO_MATCH: Ranked = { score: 0, terms: new Map() };

/**
 * One result for each text, in the same order. Rarity is taken among these texts, so pass them all in one call.
 * `emphasis` multiplies what each term adds.
 */
export function rank(texts: string[], query: string, emphasis?: Map<string, number>): Ranked[] {
	const scanner = createScanner(termsOf(query));
	for (const text of texts) scanner.scan(text);
	const matches: { score: number; terms: Map<string, number> }[] = new Array(texts.length);
	for (const { term, weight, texts: holders, strengths } of scanner.results()) {
		const factor = emphasis ? (emphasis.get(term) ?? 0) : 1;
		for (let nth = 0; nth < holders.length; nth++) {
			const at = holders[nth] as number;
			const worth = weight * (strengths[nth] ?? 0) * factor;
			matches[at] ??= { score: 0, terms: new Map() };
			matches[at].score += worth;
			matches[at].terms.set(term, worth);
		}
	}
	return texts.map((_, at) => matches[at] ?? NO_MATCH);
}
