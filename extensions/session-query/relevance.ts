/**
 * How much each passage bears on a question. The shared ranker finds the question's words. What is added here is the
 * shape of a session, since an answer seldom repeats the words of the request or the command that led to it.
 */
import { pacer } from "../shared/pacer.ts";
import { createScanner, type Found, rarity } from "../shared/ranking/scanner.ts";
import { phrasesOf, termsOf } from "../shared/ranking/terms.ts";
import type { Item, ItemPassage } from "./history.ts";
import { synonymsOf } from "./synonyms.ts";

const SYNONYM_WEIGHT = 0.8;
const PHRASE_WEIGHT = 0.5;
/** How far a word's rarity is judged in the conversation alone: "fix" and "first" are rare only because code is long. */
const CONVERSATION_SHARE = 0.6;
/** How much of a match is left one passage further on, within a message and in the next one. */
const FADE_IN_LOG = { within: 0.5, across: 0.4 };
const FADE_IN_CONVERSATION = { within: 0.8, across: 0.55 };
/** A match that has faded below this is dropped, so that passages far from any match score nothing. */
const FAINTEST = 0.2;
/** How much of a match in a command counts for the end of its output, which says how it went. */
const OUTCOME_SHARE = 0.8;
/** Files that were read or written make up most of a session, and hold few of the answers. */
const SOURCE_WEIGHT = { user: 1.4, agent: 1.25, summary: 1, extension: 0.7, tool: 0.85, command: 1, failure: 1.3 };
/** The part of the question's whole weight that a passage which answers it typically holds. */
const GOOD_MATCH_SHARE = 0.5;

export interface Scored {
	/** Oldest first. */
	passages: ItemPassage[];
	/** For each passage: about 1 for a good match, and 0 if nothing of the question is in it or near it. */
	scores: Float32Array;
}

/** Positions in the list of passages. */
interface Layout {
	items: Item[];
	log: number[];
	conversation: number[];
	commands: { first: number; last: number }[];
}

export async function scorePassages(passages: ItemPassage[], question: string, signal?: AbortSignal): Promise<Scored> {
	const pause = pacer(signal);
	const words = termsOf(question);
	const terms = [...new Set([...words, ...phrasesOf(question)])];
	const synonyms = new Map(terms.map((term) => [term, synonymsOf(term)]));
	const scanner = createScanner([...new Set([...terms, ...[...synonyms.values()].flat()])]);
	for (const { text } of passages) {
		scanner.scan(text);
		await pause();
	}
	const results = scanner.results();
	const layout = layoutOf(passages);
	const scores = new Float32Array(passages.length);
	let wholeWeight = 0;
	for (const found of results.slice(0, terms.length)) {
		const alike = results.filter(({ term }) => synonyms.get(found.term)?.includes(term));
		const isWord = words.includes(found.term);
		const weight = weightOf(found, layout) * (isWord || alike.length > 0 ? 1 : PHRASE_WEIGHT);
		if (isWord) wholeWeight += weight;
		const own = new Float32Array(passages.length);
		mark(own, found, weight);
		for (const synonym of alike) mark(own, synonym, Math.min(synonym.weight, weight) * SYNONYM_WEIGHT);
		const near = withNeighbours(own, layout);
		for (let at = 0; at < scores.length; at++) scores[at] = (scores[at] ?? 0) + (near[at] ?? 0);
		await pause();
	}
	const weighted = Float32Array.from(layout.items, (item, at) => (scores[at] ?? 0) * sourceWeightOf(item));
	const best = weighted.reduce((most, score) => Math.max(most, score), 0);
	// When even the best passage holds little of the question, all scores stay low and the session's gist counts more.
	const scale = Math.sqrt(best * wholeWeight * GOOD_MATCH_SHARE) || 1;
	return { passages, scores: weighted.map((score) => score / scale) };
}

const isConversation = (item: Item | undefined): boolean => item?.kind === "user" || item?.kind === "agent";

function layoutOf(passages: ItemPassage[]): Layout {
	const items = passages.map(({ item }) => item);
	const log = [...items.keys()];
	const commands: Layout["commands"] = [];
	let first = 0;
	for (const [at, item] of items.entries()) {
		if (item === items[at + 1]) continue;
		if (item.isCommand) commands.push({ first, last: at });
		first = at + 1;
	}
	return { items, log, conversation: log.filter((at) => isConversation(items[at])), commands };
}

function weightOf({ weight, texts }: Found, { items, conversation }: Layout): number {
	const inConversation = rarity(texts.filter((at) => isConversation(items[at])).length, conversation.length);
	return weight * (1 - CONVERSATION_SHARE) + inConversation * CONVERSATION_SHARE;
}

function sourceWeightOf({ kind, failed, isCommand }: Item): number {
	if (failed) return SOURCE_WEIGHT.failure;
	return SOURCE_WEIGHT[isCommand ? "command" : kind];
}

function raise(scores: Float32Array, at: number, score: number): void {
	if (score > (scores[at] ?? 0)) scores[at] = score;
}

function mark(scores: Float32Array, { texts, strengths }: Found, weight: number): void {
	for (let nth = 0; nth < texts.length; nth++) raise(scores, texts[nth] ?? 0, (strengths[nth] ?? 0) * weight);
}

/** One term's scores, once each match has been passed on to the passages that it may have led to. */
function withNeighbours(own: Float32Array, { items, log, conversation, commands }: Layout): Float32Array {
	const near = own.slice();
	function fadeAlong(order: number[], { within, across }: typeof FADE_IN_LOG): void {
		for (const path of [order, order.toReversed()]) {
			let carried = 0;
			let previous: Item | undefined;
			for (const at of path) {
				carried = Math.max(own[at] ?? 0, carried * (items[at] === previous ? within : across));
				if (carried < FAINTEST) carried = 0;
				previous = items[at];
				raise(near, at, carried);
			}
		}
	}
	fadeAlong(log, FADE_IN_LOG);
	// A request and its reply are neighbours, however many tool calls lie between them.
	fadeAlong(conversation, FADE_IN_CONVERSATION);
	for (const { first, last } of commands) raise(near, last, (own[first] ?? 0) * OUTCOME_SHARE);
	return near;
}
