/** How little a text resembles others. It tells a standing rule from chores, and a request from a log, in any language. */
import { type ConversationItem, isUsers } from "../../../../shared/facts.ts";
import { UNSPACED_LETTER } from "../../../../shared/ranking/letters.ts";
import { sum } from "../../../../shared/text.ts";

/** The start of a long text is enough to compare it by. */
const COMPARED_LENGTH = 1000;
/** Numbers are no words here, since chores and log lines differ in little else. */
const WORD = new RegExp(`${UNSPACED_LETTER.source}{1,2}|\\p{L}+`, "gu");

/** For each text, from 1 if no other holds any of its words down to near 0 if all do. */
export function rarities(texts: string[]): number[] {
	const wordSets = texts.map((text) => [...new Set(text.slice(0, COMPARED_LENGTH).toLowerCase().match(WORD))]);
	const holders = new Map<string, number>();
	for (const word of wordSets.flat()) holders.set(word, (holders.get(word) ?? 0) + 1);
	// The added one keeps a lone new word from outranking a whole new sentence.
	return wordSets.map((words) => sum(words.map((word) => 1 / (holders.get(word) ?? 1))) / (words.length + 1));
}

/** The rarity of each of the user's messages. One that is repeated word for word counts only the last time. */
export function distinctness(speeches: ConversationItem[]): Map<ConversationItem, number> {
	const lastOfEach = [...new Map(speeches.filter(isUsers).map((speech) => [speech.text, speech])).values()];
	const values = rarities(lastOfEach.map(({ text }) => text));
	return new Map(lastOfEach.map((speech, at) => [speech, values[at] ?? 0]));
}
