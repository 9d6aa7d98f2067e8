/**
 * Finds terms in texts in one pass, with no index: a session is searched only a few times. The forms of all terms make
 * one tree of letters, which is walked from the start of each word. Most walks end at the first or second letter.
 */
import { pacer } from "../shared/session/pacer.ts";
import { ENDINGS, type Form, fold, formsOf, isBoundary } from "./terms.ts";

const ASCII = 128;
/** Even a pause that is not due costs a good part of a text's scan. */
const TEXTS_PER_PAUSE = 64;

/** The position of a text that holds a term, and the strength of its best form there. */
interface Match {
	at: number;
	strength: number;
}

interface Branch {
	children: Map<string, Branch>;
	/** Where a character of the text leads, by its code, so that each is folded once and the text never is. */
	byCode: (Branch | null)[];
	/** The forms that end here, each with the matches of its term. */
	ends: { form: Form; matches: Match[] }[];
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

/** The matches of each of `terms`, which come from `termsOf`. */
export async function findTerms(terms: string[], texts: string[], signal?: AbortSignal): Promise<Match[][]> {
	const root = newBranch();
	const found = terms.map((term) => {
		const matches: Match[] = [];
		for (const form of formsOf(term)) branchFor(root, form.text).ends.push({ form, matches });
		return matches;
	});
	const deadEnds = deadEndsOf(root);
	const pause = pacer(signal);
	for (const [position, text] of texts.entries()) {
		scan(root, deadEnds, text, position);
		if (position % TEXTS_PER_PAUSE === 0) await pause();
	}
	return found;
}

function scan(root: Branch, deadEnds: Uint8Array, text: string, position: number): void {
	let code = text.charCodeAt(0);
	for (let at = 0; at < text.length; at++) {
		const next = at + 1 < text.length ? text.charCodeAt(at + 1) : 0;
		const isDeadEnd = (code | next) < ASCII && deadEnds[code * ASCII + next];
		if (!isDeadEnd && isBoundary(text, at)) walk(root, text, at, position);
		code = next;
	}
}

function walk(root: Branch, text: string, start: number, position: number): void {
	let branch: Branch | null = root;
	for (let at = start; at < text.length; at++) {
		branch = follow(branch, text.charCodeAt(at));
		if (!branch) return;
		if (branch.ends.length === 0) continue;
		for (const { form, matches } of branch.ends) {
			const fits =
				form.rest === "anything" || isBoundary(text, at + 1) || (form.rest === "an ending" && isEnding(text, at + 1));
			if (!fits) continue;
			const last = matches.at(-1);
			if (last?.at === position) last.strength = Math.max(last.strength, form.strength);
			else matches.push({ at: position, strength: form.strength });
		}
	}
}
