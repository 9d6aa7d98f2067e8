/** What counts as the same word: how letters fold, where words start, a query's terms, and the forms of each. */

const SEPARATOR = 1;
const LOWER = 2;
const UPPER = 3;
const DIGIT = 4;
const UNSPACED = 5;

/** Scripts that put no spaces between words, and Korean, which joins its particles to them. */
const UNSPACED_LETTER = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}]/u;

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

/** Anything longer is encoded data. */
const LONGEST_TERM = 80;
/** A word with more parts is a hash or an id, whose parts mean nothing. */
const MOST_PARTS = 6;
const LONG_ENOUGH_STEM = /\S{3}$/;
/** From this length on, a word that only begins like the term is likely to be related to it. */
const LONG_ENOUGH_BEGINNING = /\S{5}$/;
const STRENGTH = { inflected: 0.9, begun: 0.5 };

/** Folded, and not told apart by language, since a session mixes them. */
export const ENDINGS = [
	"s es ed ing ings er ers ly y ies ied ion ions ation ations ment ments al", // English
	"e en em ern n t te ten et st ung ungen ar or na arna erna orna ene", // other Germanic
	"a o i as os is x ux l ee ees ez ent ir re ado ada ados adas ido ida idos idas ando ato ata ati ate ao oes ns", // Romance
	"u ou ow om ov ami ach ech ich ych ym ymi emu ego eho ej ie owi em am", // Slavic, in Latin letters
	"а я о е и ы у ю ь і ов ев еи ои ии ыи ам ям ах ях ом ем ами ями ая яя ое ее ые ие ую юю ою ею ых их ым им ыми ими",
	"ого его ому ему ия ию ью ів ть ать ить ять ет ит ут ют ат ят ал ил ала ила али или ен ена ено ены ся та то те",
].flatMap((line) => line.split(" "));
const LATIN_ENDINGS = ["", ...new Set(ENDINGS.filter((ending) => /^[a-z]/.test(ending)))];
const CYRILLIC_ENDINGS = ["", ...ENDINGS.filter((ending) => !/^[a-z]/.test(ending))];

/** Rarity cannot discount these: they are rare in code and logs, and in every question. */
const FUNCTION_WORDS = new Set(
	`a about after all an and any are as at be been before being but by can could did do does for from had has have how
	i if in into is it its me my of on or our s should so than that the their them then there these they this those to
	us was we were what when where which while who whom why will with would you your`.split(/\s+/),
);

/** One way to write a term, and what may follow it in a word of the text. */
export interface Form {
	text: string;
	strength: number;
	rest: "nothing" | "an ending" | "anything";
}

const UNSPACED_RUN = new RegExp(`(${UNSPACED_LETTER.source}+)`, "u");
const WORD = /[\p{L}\p{M}\p{N}]+/gu;
const JOINED_WORDS = /[\p{L}\p{M}\p{N}]+(?:[-_.][\p{L}\p{M}\p{N}]+)*/gu;

/** Folded words, the parts of identifiers, whole names such as `chat-simple.ts`, and pairs of unspaced letters. */
export function termsOf(query: string): string[] {
	const terms = query
		.normalize("NFKC")
		.split(UNSPACED_RUN)
		.flatMap((run) => (UNSPACED_LETTER.test(run) ? pairsOf(run) : wordsOf(run)))
		.map(fold)
		.filter((term) => term && term.length <= LONGEST_TERM);
	const telling = terms.filter((term) => !FUNCTION_WORDS.has(term));
	return [...new Set(telling.length > 0 ? telling : terms)];
}

/** The first letter counts too, since it may be a word of its own. */
function pairsOf(run: string): string[] {
	const letters = [...run];
	return letters.map((letter, at) => (letters[at - 1] ?? "") + letter);
}

function wordsOf(text: string): string[] {
	const words = text.match(WORD) ?? [];
	return [...(text.match(JOINED_WORDS) ?? []), ...words, ...words.flatMap(partsOf)];
}

function partsOf(word: string): string[] {
	const starts = [...Array(word.length).keys()].filter((at) => isBoundary(word, at));
	const parts = starts.map((start, at) => word.slice(start, starts[at + 1]));
	return parts.length > MOST_PARTS || /\d[a-z]+\d/.test(word) ? [] : parts.filter((part) => part.length > 1);
}

export function formsOf(term: string): Form[] {
	const forms: Form[] = [{ text: term, strength: 1, rest: "nothing" }];
	const endings = /[a-z]$/.test(term) ? LATIN_ENDINGS : CYRILLIC_ENDINGS;
	for (const stem of UNSPACED_LETTER.test(term) ? [] : stemsOf(term, endings)) {
		if (LONG_ENOUGH_BEGINNING.test(stem)) forms.push({ text: stem, strength: STRENGTH.begun, rest: "anything" });
		forms.push({ text: stem, strength: STRENGTH.inflected, rest: "an ending" });
	}
	return forms;
}

/** Every way to take an ending off, and each with its last consonant doubled or single: `run`, `running`. */
function stemsOf(term: string, endings: string[]): string[] {
	return endings
		.filter((ending) => term.endsWith(ending))
		.map((ending) => term.slice(0, term.length - ending.length))
		.filter((stem) => LONG_ENOUGH_STEM.test(stem))
		.flatMap((stem) => [stem, stem.replace(/([bdgmnprt])\1?$/, (end, last) => (end === last ? end + last : last))]);
}
