/**
 * How much each passage bears on a question. A word of the question counts by its rarity, and also for the passages
 * near it, since an answer seldom repeats the words of the request or the command that led to it.
 */
import { pacer } from "../shared/session/pacer.ts";
import type { Item, Passage } from "./history.ts";
import { findTerms } from "./scanner.ts";
import { termsOf } from "./terms.ts";

/** How far a word's rarity is judged in the conversation alone: "fix" and "first" are rare only because code is long. */
const CONVERSATION_SHARE = 0.6;
/** How much of a match is left one passage further on. */
const FADE = { log: 0.5, conversation: 0.62 };
/** A match that has faded below this is dropped, so that passages far from any match score nothing. */
const FAINTEST = 0.2;
/** Files that were read or written make up most of a session, and hold few of the answers. */
const SOURCE_WEIGHT = { user: 1.4, agent: 1.1, summary: 1, extension: 0.7, tool: 0.85, command: 1, failure: 1.3 };
/** The part of the question's whole weight that a passage which answers it typically holds. */
const GOOD_MATCH_SHARE = 0.5;

/** For each passage: about 1 for a good match, and 0 if nothing of the question is in it or near it. */
export async function scorePassages(
	passages: Passage[],
	question: string,
	signal?: AbortSignal,
): Promise<Float32Array> {
	const pause = pacer(signal);
	const texts = passages.map(({ text }) => text);
	const items = passages.map(({ item }) => item);
	const log = [...items.keys()];
	const isConversation = (at: number): boolean => items[at]?.kind === "user" || items[at]?.kind === "agent";
	const conversation = log.filter(isConversation);
	const scores = new Float32Array(passages.length);
	let wholeWeight = 0;
	for (const matches of await findTerms(termsOf(question), texts, signal)) {
		const weight =
			CONVERSATION_SHARE * rarity(matches.filter(({ at }) => isConversation(at)).length, conversation.length) +
			(1 - CONVERSATION_SHARE) * rarity(matches.length, log.length);
		wholeWeight += weight;
		if (matches.length === 0) continue;
		const own = new Float32Array(passages.length);
		const near = new Float32Array(passages.length);
		for (const { at, strength } of matches) {
			own[at] = strength * weight;
			// The end of a command's output says how it went.
			if (items[at]?.isCommand && passages[at]?.start === 0) raise(near, lastOfItem(items, at), strength * weight);
		}
		spread(own, near, log, FADE.log);
		// A request and its reply are neighbours, however many tool calls lie between them.
		spread(own, near, conversation, FADE.conversation);
		for (let at = 0; at < scores.length; at++) scores[at] = (scores[at] ?? 0) + (near[at] ?? 0);
		await pause();
	}
	// When the passages hold little of the question, all scores stay low and the session's gist counts more.
	const goodMatch = wholeWeight * GOOD_MATCH_SHARE || 1;
	for (const [at, item] of items.entries()) scores[at] = ((scores[at] ?? 0) * sourceWeightOf(item)) / goodMatch;
	return scores;
}

/** BM25's weight for a term that `holders` of `total` passages hold: near 0 for all, about 7 for one in a thousand. */
function rarity(holders: number, total: number): number {
	return Math.log(1 + (total - holders + 0.5) / (holders + 0.5));
}

function lastOfItem(items: Item[], first: number): number {
	let last = first;
	while (items[last + 1] === items[first]) last++;
	return last;
}

function sourceWeightOf({ kind, failed, isCommand }: Item): number {
	if (failed) return SOURCE_WEIGHT.failure;
	return SOURCE_WEIGHT[isCommand ? "command" : kind];
}

function raise(scores: Float32Array, at: number, score: number): void {
	if (score > (scores[at] ?? 0)) scores[at] = score;
}

/** Raises `near` to one term's `own` scores, and to what is left of them both ways along the positions in `order`. */
function spread(own: Float32Array, near: Float32Array, order: number[], fade: number): void {
	for (const isBackwards of [false, true]) {
		let carried = 0;
		for (let step = 0; step < order.length; step++) {
			const at = order[isBackwards ? order.length - 1 - step : step] ?? 0;
			carried = Math.max(own[at] ?? 0, carried * fade < FAINTEST ? 0 : carried * fade);
			raise(near, at, carried);
		}
	}
}
