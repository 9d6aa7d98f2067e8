/** Which texts hold a term, and how strongly, by MiniSearch's BM25. */
import MiniSearch from "minisearch";
import { termsOfWord, wordsOf } from "./terms.ts";

/**
 * MiniSearch scans the children of each node of its term tree, and a CJK text has thousands at the root. It is given
 * serial numbers in this base instead of the terms.
 */
const KEY_BASE = 4;

export interface TermIndex {
	/** Texts are numbered in the order in which they are added. */
	add: (text: string) => void;
	/** `strength` leaves out the term's rarity, which a caller with several indexes must take over all of them. */
	find: (term: string) => { id: number; strength: number }[];
}

/** BM25's weight for a term that `count` of `total` texts hold. */
export function rarity(count: number, total: number): number {
	return Math.log(1 + (total - count + 0.5) / (count + 0.5));
}

export function createTermIndex(): TermIndex {
	const termKeys = new Map<string, string>();
	// Most words recur, and each is stemmed only once.
	const wordKeys = new Map<string, string[]>();

	function keyOf(term: string): string {
		const key = termKeys.get(term) ?? termKeys.size.toString(KEY_BASE);
		termKeys.set(term, key);
		return key;
	}

	function keysOf(word: string): string[] {
		const known = wordKeys.get(word);
		const keys = known ?? termsOfWord(word).map(keyOf);
		if (!known) wordKeys.set(word, keys);
		return keys;
	}

	const engine = new MiniSearch({
		fields: ["text"],
		tokenize: wordsOf,
		processTerm: keysOf,
		searchOptions: { tokenize: (key) => [key], processTerm: (key) => key, bm25: { k: 0.8, b: 0.5, d: 0 } },
	});
	return {
		add: (text) => engine.add({ id: engine.documentCount, text }),
		find(term) {
			const key = termKeys.get(term);
			const results = key === undefined ? [] : engine.search(key);
			const weight = rarity(results.length, engine.documentCount);
			return results.map(({ id, score }) => ({ id, strength: score / weight }));
		},
	};
}
