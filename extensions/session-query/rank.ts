/**
 * Scores every passage for a question. BM25 is the base. A word also counts, for less, when a synonym of it is there,
 * or when it stands nearby: an answer seldom repeats the words of the request that led to it.
 */
import type { Item, Passage, SessionIndex } from "./passages.ts";
import { rarity } from "./term-index.ts";
import { synonymsOf, termsOf } from "./terms.ts";

const SYNONYM_WEIGHT = 0.7;
/** How much of a match is left one passage further on: within a message, and in the next message. */
const FADE = { all: { within: 0.6, across: 0.5 }, talk: { within: 0.8, across: 0.6 } };
/** The weight of a term that a third of all passages hold. Its synonyms would cost time and decide nothing. */
const COMMON_WEIGHT = 1.1;
const KIND_WEIGHT = { user: 1.4, agent: 1.25, tool: 1, summary: 1, extension: 0.7 };
const FAINTEST = 0.2;

export interface Hit {
	index: SessionIndex;
	passage: Passage;
	/** About 1 for a good match. Zero if nothing of the question is in it or near it. */
	score: number;
}

/** All passages of all sessions, in the order of `indexes`. */
export function rank(indexes: SessionIndex[], question: string): Hit[] {
	const hits = indexes.flatMap((index) => index.passages.map((passage) => ({ index, passage, score: 0 })));
	const items = hits.map(({ passage }) => passage.item);
	const talk = items.flatMap(({ kind }, at) => (kind === "user" || kind === "agent" ? at : []));
	const all = items.map((_, at) => at);

	function matches(term: string): { weight: number; found: [at: number, strength: number][] } {
		let offset = 0;
		const found: [number, number][] = [];
		for (const { terms, passages } of indexes) {
			for (const { id, strength } of terms.find(term)) found.push([offset + id, strength]);
			offset += passages.length;
		}
		return { weight: rarity(found.length, hits.length), found };
	}

	const scores = new Float32Array(hits.length);
	let ideal = 0;
	for (const term of new Set(termsOf(question))) {
		const own = new Float32Array(hits.length);
		const exact = matches(term);
		ideal += exact.weight * (exact.found.length > 0 ? 0.6 : 0.3);
		for (const [at, strength] of exact.found) own[at] = strength * exact.weight;
		for (const synonym of exact.weight > COMMON_WEIGHT ? synonymsOf(term) : []) {
			const { weight, found } = matches(synonym);
			for (const [at, strength] of found)
				own[at] = Math.max(own[at] ?? 0, strength * Math.min(weight, exact.weight) * SYNONYM_WEIGHT);
		}
		const near = own.slice();
		spread(own, near, all, items, FADE.all);
		// A request and its reply are neighbours, however many tool calls lie between them.
		spread(own, near, talk, items, FADE.talk);
		for (let at = 0; at < scores.length; at++) scores[at] = (scores[at] ?? 0) + (near[at] ?? 0);
	}
	let best = 0;
	for (const [at, hit] of hits.entries()) {
		hit.score = (scores[at] ?? 0) * weightOf(hit.passage.item);
		best = Math.max(best, hit.score);
	}
	// When even the best passage matches little of the question, all scores stay low and the session's gist counts more.
	for (const hit of hits) hit.score /= Math.sqrt(best * ideal) || 1;
	return hits;
}

function weightOf({ kind, failed }: Item): number {
	return failed ? 1.2 : KIND_WEIGHT[kind];
}

/** Lets a match fade along `order` in both directions, more slowly within one message than across messages. */
function spread(
	own: Float32Array,
	near: Float32Array,
	order: number[],
	items: Item[],
	{ within, across }: typeof FADE.all,
): void {
	for (const path of [order, order.toReversed()]) {
		let carried = 0;
		let previous: Item | undefined;
		for (const at of path) {
			carried = Math.max(own[at] ?? 0, carried * (items[at] === previous ? within : across));
			if (carried < FAINTEST) carried = 0;
			previous = items[at];
			near[at] = Math.max(near[at] ?? 0, carried);
		}
	}
}
