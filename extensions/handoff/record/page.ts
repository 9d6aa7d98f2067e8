/** The text of a record: sections of labelled entries, within a budget. All session text is masked and quoted here. */
import { hash } from "node:crypto";
import type { Step } from "../../shared/session/steps.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { quote } from "../../shared/text/quote.ts";
import { clip, head, paragraphs, tokens } from "../../shared/text/text.ts";

/** In the order in which they are read: each one's title, and how to read its entries. */
export const SECTIONS = {
	conversation: [
		"The conversation, oldest first",
		"Later words override earlier ones. An old request may be done even if no reply to it is shown.",
	],
	material: ["Material", "Whole, unless marked as cut. Each line has one added tab."],
	files: ["Files, newest first"],
	git: ["Git"],
	skills: ["Skills in use", "Read one again before you go on with work that it covers."],
	todos: ["Open todo items"],
	attachments: ["Other notes"],
	commands: ["Earlier commands, oldest first", "The latest run of each. Files may have changed since."],
	calls: ["The last tool calls, oldest first", "An exit code is that of a line's last command."],
	sessions: ["Earlier sessions"],
} as const;
export type Section = keyof typeof SECTIONS;
const ORDER = Object.keys(SECTIONS) as Section[];

/** A text that would have to be cut shorter than this is left out. */
const SHORTEST_CUT = 20;
const SUBJECT_TOKENS = 80;
const KEY = { length: 8, subjectTokens: 5 };
/** What a section's heading is charged for a line that counts what it left out. */
const FOOTNOTE_TOKENS = 10;

export type ReferenceOf = (step: Step) => string | undefined;

export interface Quoted {
	/** Who or what the text comes from. */
	label: string;
	/** A command or a path. If there is one, `text` stands under it as code. */
	subject?: string;
	text: string;
	/** Opens the whole text in a lookup. It is shown if the text is cut. */
	ref?: string;
}

export interface Entry extends Quoted {
	section: Section;
	/** Orders the entries of a section. A later entry for the same place replaces the one that is there. */
	place: number;
	/** What it is, in whatever form a record shows it. By default its reference and subject say so, or else its text. */
	identity?: string;
	/** Shortens the masked text. By default its middle is cut out. */
	cut?: (text: string, limit: number) => string;
}

/** A part of the budget. Both functions return whether the entry was added. */
export interface Allowance {
	readonly left: number;
	whole: (entry: Entry) => boolean;
	/** Adds as much of the text as fits, up to `most` tokens. */
	upTo: (entry: Entry, most: number) => boolean;
}

/** The `key` is the same for the same thing in a later record. */
interface Written {
	text: string;
	key: string;
}

export class Page {
	readonly budget: number;
	readonly #showsReferences: boolean;
	readonly #struck: Set<string>;
	readonly #entries = new Map<Section, Map<number, Written>>();
	readonly #footnotes = new Map<Section, string>();
	#room: number;

	/** Entries whose keys are `struck` are refused. */
	constructor(budget: number, showsReferences: boolean, struck: string[] = []) {
		this.#struck = new Set(struck);
		this.budget = budget;
		this.#room = budget;
		this.#showsReferences = showsReferences;
	}

	/** Allowances overlap: whatever is added first has the room. */
	allow(share: number): Allowance {
		let unspent = this.budget * share;
		const left = (): number => Math.min(unspent, this.#room);
		const add = (entry: Entry, most: number | undefined): boolean => {
			const before = this.#room;
			const isAdded = this.#add(entry, left(), most);
			unspent -= before - this.#room;
			return isAdded;
		};
		return {
			get left() {
				return left();
			},
			whole: (entry) => add(entry, undefined),
			upTo: add,
		};
	}

	/** The share of the budget that is taken. */
	get used(): number {
		return 1 - this.#room / this.budget;
	}

	has({ section, place }: Entry): boolean {
		return this.#entries.get(section)?.has(place) ?? false;
	}

	countLeftOut(section: Section, what: string): void {
		this.#footnotes.set(section, `[${what} left out]`);
	}

	toString(): string {
		const sections = ORDER.flatMap((section) => {
			const entries = this.#inOrder(section).map(({ text }) => text);
			return entries.length > 0 ? paragraphs(headingOf(section) + entries.join(""), this.#footnotes.get(section)) : [];
		});
		return paragraphs(...sections);
	}

	/** One for each entry of the text. */
	keys(): string[] {
		return ORDER.flatMap((section) => this.#inOrder(section).map(({ key }) => key));
	}

	#inOrder(section: Section): Written[] {
		return [...(this.#entries.get(section) ?? [])].sort(([a], [b]) => a - b).map(([, written]) => written);
	}

	#add(entry: Entry, allowed: number, most: number | undefined): boolean {
		const entries = this.#entries.get(entry.section) ?? new Map<number, Written>();
		const frame = entries.size > 0 ? 0 : tokens(`${headingOf(entry.section)}\n\n`) + FOOTNOTE_TOKENS;
		const present = tokens(entries.get(entry.place)?.text ?? "");
		const shown = { ...entry, ref: this.#showsReferences ? entry.ref : undefined };
		const text = textWithin(shown, allowed + present - frame, most);
		const key = text && keyOf(entry);
		if (!text || !key || this.#struck.has(key)) return false;
		this.#room -= frame + tokens(text) - present;
		this.#entries.set(entry.section, entries.set(entry.place, { text, key }));
		return true;
	}
}

export function keyOf({ identity, ref, subject, text }: Entry): string {
	const usual = ref && subject ? `${ref} ${head(subject.trim(), KEY.subjectTokens)}` : `${subject} ${text}`;
	return hash("sha1", identity ?? usual, "base64url").slice(0, KEY.length);
}

function headingOf(section: Section): string {
	return `## ${SECTIONS[section].join("\n")}`;
}

/** Without `most`, the text is whole or absent. */
function textWithin(entry: Entry, room: number, most: number | undefined): string | undefined {
	const size = tokens(entry.text);
	if (room < (most === undefined ? size : Math.min(size, SHORTEST_CUT))) return undefined;
	const masked = maskAndStripEscapes(entry.text).replace(/^\n+/, "").trimEnd();
	// The label and the indents are known only once the entry is written, so a tight fit takes a second try.
	for (let limit = Math.min(most ?? Number.POSITIVE_INFINITY, room); ; ) {
		const text = written(entry, masked, most === undefined ? masked : (entry.cut ?? clip)(masked, limit));
		if (tokens(text) <= room) return text;
		limit = Math.min(limit, tokens(masked)) - Math.ceil(tokens(text) - room);
		if (most === undefined || limit < SHORTEST_CUT) return undefined;
	}
}

function written({ label, subject, ref }: Quoted, whole: string, text: string): string {
	const body = subject === undefined ? text : withSubject(subject, text);
	return `\n- ${quote(ref && text !== whole ? `${label}, cut from ${ref}` : label, body)}`;
}

function withSubject(subject: string, code: string): string {
	const shown = clip(maskAndStripEscapes(subject).trim(), SUBJECT_TOKENS);
	const [ticks, fence] = [ticksAround(shown, 1), ticksAround(code, 3)];
	const span = ticks.length > 1 ? ` ${shown} ` : shown;
	return [shown && ticks + span + ticks, ...(code ? [fence, code, fence] : [])].join("\n");
}

/** More backticks than any run of them in the text, so that it cannot end its own code span or block. */
function ticksAround(text: string, least: number): string {
	const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
	return "`".repeat(Math.max(least, longest + 1));
}

/** An entry as a record shows it. `lines` is all of its text there, from `index` on. */
export interface ShownEntry extends Quoted {
	title: string;
	lines: string;
	index: number;
}

/** Entries go by position, since another extension may have redacted their text. */
export function withoutEntries(record: string, positions: number[]): string {
	if (positions.length === 0) return record;
	const rest = entriesIn(record)
		.filter((_, position) => positions.includes(position))
		.reduceRight((text, { index, lines }) => text.slice(0, index) + text.slice(index + lines.length), record);
	const isEmpty = (section: Section): boolean => !rest.includes(`${headingOf(section)}\n- [`);
	return ORDER.filter(isEmpty).reduce((text, section) => text.replace(`\n\n${headingOf(section)}`, ""), rest);
}

/** Reads a record back. Quoted text is indented, so only the record's own headings and labels start a line. */
export function entriesIn(record: string): ShownEntry[] {
	let title = "";
	return [...record.matchAll(/^## (.*)|\n- \[(.*?)\] (.*(?:\n\t.*)*)/gm)].flatMap((match) => {
		const [lines, heading, label = "", indented = ""] = match;
		title = heading ?? title;
		if (heading) return [];
		const body = indented.replaceAll("\n\t", "\n");
		const asCode = title === SECTIONS.conversation[0] ? null : body.match(/^(`+) ?(.*?) ?\1(?:\n(`{3,})\n(.*)\n\3)?$/s);
		return { title, lines, index: match.index, label, subject: asCode?.[2], text: asCode ? (asCode[4] ?? "") : body };
	});
}
