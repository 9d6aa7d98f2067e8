/**
 * How much each passage bears on a question. The scanner finds the question's words. What is added here is the
 * shape of a session, since an answer seldom repeats the words of the request or the command that led to it.
 */
import { pacer } from "../shared/session/pacer.ts";
import type { Item, ItemPassage } from "./history.ts";
import { createScanner, type Found, rarity } from "./ranking/scanner.ts";
import { phrasesOf, termsOf } from "./ranking/terms.ts";

const PHRASE_WEIGHT = 0.5;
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
/** Even a pause that is not due costs a good part of a passage's scan. */
const PASSAGES_PER_PAUSE = 64;

/** Positions in the list of passages. */
interface Layout {
	items: Item[];
	log: number[];
	conversation: number[];
	commands: { first: number; last: number }[];
}

/** For each passage: about 1 for a good match, and 0 if nothing of the question is in it or near it. */
export async function scorePassages(
	passages: ItemPassage[],
	question: string,
	signal?: AbortSignal,
): Promise<Float32Array> {
	const pause = pacer(signal);
	const words = termsOf(question);
	const scanner = createScanner([...new Set([...words, ...phrasesOf(question)])]);
	for (let from = 0; from < passages.length; from += PASSAGES_PER_PAUSE) {
		for (const { text } of passages.slice(from, from + PASSAGES_PER_PAUSE)) scanner.scan(text);
		await pause();
	}
	const layout = layoutOf(passages);
	const scores = new Float32Array(passages.length);
	let wholeWeight = 0;
	for (const found of scanner.results()) {
		const isWord = words.includes(found.term);
		const weight = weightOf(found, layout) * (isWord ? 1 : PHRASE_WEIGHT);
		if (isWord) wholeWeight += weight;
		if (found.texts.length === 0) continue;
		const own = new Float32Array(passages.length);
		mark(own, found, weight);
		const near = withNeighbours(own, layout);
		for (let at = 0; at < scores.length; at++) scores[at] = (scores[at] ?? 0) + (near[at] ?? 0);
		await pause();
	}
	// When the passages hold little of the question, all scores stay low and the session's gist counts more.
	const goodMatch = wholeWeight * GOOD_MATCH_SHARE || 1;
	for (const [at, item] of layout.items.entries()) scores[at] = ((scores[at] ?? 0) * sourceWeightOf(item)) / goodMatch;
	return scores;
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
function withNeighbours(own: Float32Array, { log, conversation, commands }: Layout): Float32Array {
	const near = own.slice();
	function fadeAlong(order: number[], fade: number): void {
		for (const isBackwards of [false, true]) {
			let carried = 0;
			for (let step = 0; step < order.length; step++) {
				const at = order[isBackwards ? order.length - 1 - step : step] ?? 0;
				carried = Math.max(own[at] ?? 0, carried * fade);
				if (carried < FAINTEST) carried = 0;
				raise(near, at, carried);
			}
		}
	}
	fadeAlong(log, FADE.log);
	// A request and its reply are neighbours, however many tool calls lie between them.
	fadeAlong(conversation, FADE.conversation);
	// The end of a command's output says how it went.
	for (const { first, last } of commands) raise(near, last, own[first] ?? 0);
	return near;
}
