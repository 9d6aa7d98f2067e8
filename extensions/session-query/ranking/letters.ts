/** What the ranker knows about characters: how they fold, and where a word or a part of an identifier starts. */

const SEPARATOR = 1;
const LOWER = 2;
const UPPER = 3;
const DIGIT = 4;
const UNSPACED = 5;

/** Scripts that put no spaces between words, and Korean, which joins its particles to them. */
export const UNSPACED_LETTER = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}]/u;

/** Letters that Unicode does not take apart, as people type them without the key. */
const SPELLED: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };

/** Decomposed, in lower case, without accents, and a space for whatever is no part of a word. */
export function fold(text: string): string {
	return text
		.normalize("NFKD")
		.replace(/[\u0300-\u036f]/g, "")
		.toLowerCase()
		.replace(/[ßæœøłđıς]/g, (letter) => SPELLED[letter] ?? letter)
		.replace(/[^\p{L}\p{M}\p{N}]/gu, " ");
}

/** By UTF-16 code, filled in as characters are met. */
const kinds = new Uint8Array(0x10000);

function classify(code: number): number {
	const character = String.fromCharCode(code);
	if (UNSPACED_LETTER.test(character)) return UNSPACED;
	if (/\p{Lu}/u.test(character)) return UPPER;
	if (/[\p{L}\p{M}]/u.test(character)) return LOWER;
	return /\p{N}/u.test(character) ? DIGIT : SEPARATOR;
}

function kindAt(text: string, at: number): number {
	if (at < 0 || at >= text.length) return SEPARATOR;
	const code = text.charCodeAt(at);
	kinds[code] ||= classify(code);
	return kinds[code];
}

/** Whether a word starts or ends before `at`, or a part of one such as `HTTPRetryBudget2`. */
export function isBoundary(text: string, at: number): boolean {
	const before = kindAt(text, at - 1);
	const kind = kindAt(text, at);
	if (before !== UPPER) return kind !== before || kind === UNSPACED;
	if (kind !== UPPER) return kind !== LOWER;
	// Two small letters, so that the plural in `URLs` starts no word.
	return kindAt(text, at + 1) === LOWER && kindAt(text, at + 2) === LOWER;
}
