/**
 * Finds terms in texts in one pass, with no index: a session is searched only a few times. The forms of all terms make
 * one tree of letters, which is walked from the start of each word. Most walks end at the first or second letter.
 */
import { fold, isBoundary } from "./letters.ts";
import { ENDINGS, type Form, formsOf } from "./terms.ts";

/** BM25's constants: how soon repeats stop counting, and how much a long text is discounted. */
const SATURATION = 0.8;
const LENGTH_EFFECT = 0.5;
const ASCII = 128;

/** Where a term was found. Texts are numbered in the order in which they were scanned. */
export interface Found {
	term: string;
	/** The term's rarity among the texts: near 0 if all hold it, about 7 if one in a thousand does. */
	weight: number;
	texts: number[];
	/** For each of `texts`: about 1 for one exact match, less for another form, more for repeats. */
	strengths: number[];
}

export interface Scanner {
	scan: (text: string) => void;
	/** In the order of the terms. */
	results: () => Found[];
}

interface Tally {
	term: string;
	texts: number[];
	/** For each of `texts`, the best form's strength and the number of words that matched. */
	best: number[];
	counts: number[];
	/** The start of the word that matched last, so that no word counts twice. */
	lastStart: number;
}

interface Branch {
	children: Map<string, Branch>;
	/** Where a character of the text leads, by its code, so that each is folded once and the text never is. */
	byCode: (Branch | null)[];
	ends: { tally: Tally; strength: number; rest: Form["rest"] }[];
}

const newBranch = (): Branch => ({ children: new Map(), byCode: [], ends: [] });

function branchFor(root: Branch, text: string): Branch {
	let branch = root;
	for (const letter of text) {
		const child = branch.children.get(letter) ?? newBranch();
		branch.children.set(letter, child);
		branch = child;
	}
	return branch;
}

function treeOf(tallies: Tally[]): Branch {
	const root = newBranch();
	for (const tally of tallies) {
		for (const { text, strength, rest } of formsOf(tally.term))
			branchFor(root, text).ends.push({ tally, strength, rest });
	}
	return root;
}

/** All stems share one tree of endings, or a long query's tree would take longer to build than to walk. */
const ENDINGS_ROOT = newBranch();
const WHOLE_ENDINGS = new Set(ENDINGS.map((ending) => branchFor(ENDINGS_ROOT, ending)));

function isEnding(text: string, start: number): boolean {
	let branch: Branch | null = ENDINGS_ROOT;
	for (let at = start; branch && at < text.length; at++) {
		branch = follow(branch, text.charCodeAt(at));
		if (branch && WHOLE_ENDINGS.has(branch) && isBoundary(text, at + 1)) return true;
	}
	return false;
}

const foldedCodes: string[] = [];

function follow(from: Branch, code: number): Branch | null {
	const known = from.byCode[code];
	if (known !== undefined) return known;
	foldedCodes[code] ??= fold(String.fromCharCode(code));
	let branch: Branch | undefined = from;
	for (const letter of foldedCodes[code]) branch = branch?.children.get(letter);
	from.byCode[code] = branch ?? null;
	return branch ?? null;
}

/** Marks the pairs of ASCII characters with which no form starts. One look here passes over most of a text. */
function deadEndsOf(root: Branch): Uint8Array {
	return new Uint8Array(ASCII * ASCII).map((_, pair) => {
		const first = follow(root, Math.floor(pair / ASCII));
		return Number(!first || (first.ends.length === 0 && !follow(first, pair % ASCII)));
	});
}

function count(tally: Tally, text: number, start: number, strength: number): void {
	const last = tally.texts.length - 1;
	if (tally.texts[last] === text) {
		tally.best[last] = Math.max(tally.best[last] ?? 0, strength);
		if (start !== tally.lastStart) tally.counts[last] = (tally.counts[last] ?? 0) + 1;
	} else {
		tally.texts.push(text);
		tally.best.push(strength);
		tally.counts.push(1);
	}
	tally.lastStart = start;
}

/** BM25's weight for a term that `holders` of `total` texts hold. */
export function rarity(holders: number, total: number): number {
	return Math.log(1 + (total - holders + 0.5) / (holders + 0.5));
}

/** `terms` come from `termsOf`. */
export function createScanner(terms: string[]): Scanner {
	const tallies = terms.map((term): Tally => ({ term, texts: [], best: [], counts: [], lastStart: 0 }));
	const root = treeOf(tallies);
	const deadEnds = deadEndsOf(root);
	const lengths: number[] = [];

	function walk(text: string, start: number): void {
		let branch = root;
		for (let at = start; at < text.length; at++) {
			const next = follow(branch, text.charCodeAt(at));
			if (next === null) return;
			branch = next;
			if (branch.ends.length === 0) continue;
			const isWhole = isBoundary(text, at + 1);
			for (const { tally, strength, rest } of branch.ends) {
				const fits = isWhole || rest === "anything" || (rest === "an ending" && isEnding(text, at + 1));
				if (fits) count(tally, lengths.length, start, strength);
			}
		}
	}

	return {
		scan(text) {
			let code = text.charCodeAt(0);
			for (let at = 0; at < text.length; at++) {
				const next = at + 1 < text.length ? text.charCodeAt(at + 1) : 0;
				const isDeadEnd = (code | next) < ASCII && deadEnds[code * ASCII + next];
				if (!isDeadEnd && isBoundary(text, at)) walk(text, at);
				code = next;
			}
			lengths.push(text.length);
		},
		results() {
			const meanLength = lengths.reduce((sum, length) => sum + length, 0) / lengths.length;
			return tallies.map(({ term, texts, best, counts }) => {
				const strengths = texts.map((at, nth) => {
					const repeats = counts[nth] ?? 0;
					const length = 1 - LENGTH_EFFECT + (LENGTH_EFFECT * (lengths[at] ?? 0)) / meanLength;
					return ((best[nth] ?? 0) * repeats * (1 + SATURATION)) / (repeats + SATURATION * length);
				});
				return { term, weight: rarity(texts.length, lengths.length), texts, strengths };
			});
		},
	};
}
