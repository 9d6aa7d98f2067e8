/** Turns the offers of sections into text within a budget. All session text is masked, cut and quoted here. */
import { maskAndStripEscapes } from "../../../shared/mask.ts";
import { quote } from "../../../shared/quote.ts";
import { clip, paragraphs, tokens } from "../../../shared/text.ts";
import { type Offer, roominess, type Section, type Source, WORTH } from "./section.ts";

/** A text that would have to be cut shorter than this to fit is left out. */
const SHORTEST_CUT = 30;
/** What is not sure to help may take neither this share of the budget nor the room of the notes, which say it better. */
const RESERVED_SHARE = 0.09;
const FOOTNOTE_TOKENS = 12;
/** Shorter lines, such as a closing brace, recur by chance. */
const TELLING_LINE_LENGTH = 12;

/** A section while it is being filled. */
interface Part {
	section: Section;
	heading: string;
	offers: Offer[];
	entries: Map<number, string>;
	size: number;
}

export function layOut(sections: Section[], source: Source): string {
	const parts = sections.map((section): Part => {
		const heading = [`## ${section.title}`, section.intro?.(source)].filter(Boolean).join("\n");
		return { section, heading, offers: section.offers(source), entries: new Map(), size: 0 };
	});
	const least = (source.notes ? WORTH.leastBesideNotes : WORTH.least) / roominess(source) ** 2;
	const queue = parts
		.flatMap((part) => part.offers.map((offer) => ({ part, offer })))
		.filter(({ offer }) => offer.worth >= least)
		.sort((a, b) => b.offer.worth - a.offer.worth);
	const shownLines = new Set<string>();
	const reserve = source.budget * RESERVED_SHARE + tokens(source.notes);
	let room = source.budget;
	for (const { part, offer } of queue) {
		if (offer.onlyIfNew && isMostlyAmong(shownLines, offer.onlyIfNew)) continue;
		const before = part.size;
		const entries = take(
			part,
			offer,
			Math.min(room - (offer.worth < WORTH.recent ? reserve : 0), source.budget * part.section.cap - before),
		);
		room -= part.size - before;
		for (const line of entries.flatMap(tellingLines)) shownLines.add(line);
	}
	return paragraphs(...parts.map((part) => textOf(part, source)));
}

/** Adds the offer together with the one that it needs, or neither. Returns the new entries. */
function take(part: Part, offer: Offer, room: number): string[] {
	const added = new Map<number, string>();
	const frame = tokens(`${part.heading}\n\n`) + (part.section.footnote ? FOOTNOTE_TOKENS : 0);
	let growth = part.size === 0 ? frame : 0;
	for (const each of offer.needs ? [offer, offer.needs] : [offer]) {
		const present = tokens(part.entries.get(each.place) ?? "");
		const entry = entryWithin(each, room - growth + present);
		if (!entry) return [];
		if (tokens(entry) <= present) continue;
		added.set(each.place, entry);
		growth += tokens(entry) - present;
	}
	for (const [place, entry] of added) part.entries.set(place, entry);
	part.size += growth;
	return [...added.values()];
}

function entryWithin(offer: Offer, room: number): string | undefined {
	const wanted = Math.min(offer.most, tokens(offer.text));
	const shortest = Math.min(wanted, SHORTEST_CUT);
	if (room <= shortest) return undefined;
	const masked = maskAndStripEscapes(offer.text).replace(/^\n+/, "").trimEnd();
	// The label and the indents are known only once the entry is written, so a tight fit takes a second try.
	for (let limit = Math.min(offer.most, room); limit >= shortest; ) {
		const entry = entryOf(offer, masked, limit);
		if (tokens(entry) <= room) return entry;
		limit = Math.min(limit, tokens(masked)) - Math.ceil(tokens(entry) - room);
	}
	return undefined;
}

function entryOf({ label, subject, cut = clip, ref }: Offer, masked: string, limit: number): string {
	const shortened = cut(masked, limit);
	// A cut that saves less than its reference costs is not worth making.
	const text = ref && tokens(masked) <= tokens(`${shortened}, cut from ${ref}`) ? masked : shortened;
	const body = subject === undefined ? text : withSubject(subject, text);
	return `\n- ${quote(ref && text !== masked ? `${label}, cut from ${ref}` : label, body)}`;
}

function withSubject({ text, most, cut = clip }: NonNullable<Offer["subject"]>, code: string): string {
	const shown = cut(maskAndStripEscapes(text).trim(), most);
	const [ticks, fence] = [ticksAround(shown, 1), ticksAround(code, 3)];
	const span = ticks.length > 1 ? ` ${shown} ` : shown;
	return [shown && ticks + span + ticks, ...(code ? [fence, code, fence] : [])].join("\n");
}

/** More backticks than any run of them in the text, so that it cannot end its own code span or block. */
function ticksAround(text: string, least: number): string {
	const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
	return "`".repeat(Math.max(least, longest + 1));
}

function tellingLines(text: string): string[] {
	return text
		.split("\n")
		.map((line) => line.trim())
		.filter((line) => line.length >= TELLING_LINE_LENGTH);
}

function isMostlyAmong(shownLines: Set<string>, text: string): boolean {
	const lines = tellingLines(text);
	return lines.filter((line) => shownLines.has(line)).length * 2 > lines.length;
}

function textOf({ section, heading, offers, entries }: Part, source: Source): string {
	if (entries.size === 0) return "";
	const empty = new Set(
		offers.filter(({ place, isCounted }) => isCounted && !entries.has(place)).map(({ place }) => place),
	);
	const list = [...entries].sort(([a], [b]) => a - b).map(([, entry]) => entry);
	return paragraphs(heading + list.join(""), section.footnote?.(empty.size, source));
}
