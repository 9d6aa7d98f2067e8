/** Turns text into search terms: stemmed words, the parts of identifiers, and character pairs for CJK scripts. */
import { readFileSync } from "node:fs";
import { stemmer } from "stemmer";

const CJK = "\\u1100-\\u11ff\\u3040-\\u30ff\\u3400-\\u9fff\\uac00-\\ud7af";
const WORD = new RegExp(`[${CJK}]+|[a-zA-Z0-9[\\p{L}--[${CJK}]]\\p{M}]+`, "gv");
const ASCII_WORD = /[a-zA-Z0-9]+/g;
const IS_CJK = new RegExp(`^[${CJK}]`);
const PART = /[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g;
/** Anything longer is encoded data. */
const LONGEST_WORD = 64;
const STOP_WORDS = new Set(
	`a about after all an and any are as at be been before being but by can could did do does for from had has have how
	i if in into is it its me my of on or our should so than that the their them then there these they this those to us
	was we were what when where which while who whom why will with would you your`.split(/\s+/),
);

export function termsOfWord(word: string): string[] {
	if (IS_CJK.test(word)) {
		const pairs = Array.from({ length: word.length - 1 }, (_, at) => word.slice(at, at + 2));
		return [word.charAt(0), ...pairs];
	}
	if (word.length > LONGEST_WORD) return [];
	const parts = /[a-z][A-Z]|[A-Z]{2}[a-z]{2}|^[a-zA-Z]{2,}\d+$/.test(word) ? (word.match(PART) ?? []) : [];
	return [word, ...parts]
		.map((each) => each.toLowerCase())
		.filter((each) => !STOP_WORDS.has(each))
		.map((each) => stemmer(each));
}

export function wordsOf(text: string): string[] {
	const isAscii = Buffer.byteLength(text) === text.length;
	return (isAscii ? text.match(ASCII_WORD) : text.normalize("NFKC").match(WORD)) ?? [];
}

export function termsOf(text: string): string[] {
	return wordsOf(text).flatMap(termsOfWord);
}

/** Each line of the file holds words that stand for each other in talk about software. */
const SYNONYMS = readFileSync(new URL("synonyms.txt", import.meta.url), "utf8")
	.split("\n")
	.map((line) => termsOf(line));

export function synonymsOf(term: string): string[] {
	return SYNONYMS.flatMap((group) => (group.includes(term) ? group.filter((each) => each !== term) : []));
}
