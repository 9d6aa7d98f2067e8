/**
 * Measuring, cutting and cleaning text. A token is four UTF-8 bytes here: pi's own estimate for English and code,
 * and nearer the truth for Chinese, Japanese and Korean.
 */
import { stripVTControlCharacters } from "node:util";

const BYTES_PER_TOKEN = 4;
const encoder = new TextEncoder();

/** Not rounded, so the sizes of parts add up to the size of the whole. */
export function tokens(text: string): number {
	return Buffer.byteLength(text) / BYTES_PER_TOKEN;
}

/** The longest start of `text` within `budget` tokens. */
export function head(text: string, budget: number): string {
	const bytes = Math.max(0, Math.floor(budget * BYTES_PER_TOKEN));
	const start = text.slice(0, bytes + 1);
	return start.slice(0, encoder.encodeInto(start, new Uint8Array(Math.min(bytes, start.length * 3))).read);
}

/** The end of `text`, within `budget` tokens. */
export function tail(text: string, budget: number): string {
	if (tokens(text) <= budget) return text;
	if (budget < 1) return "";
	const end = text.slice(-Math.floor(budget * BYTES_PER_TOKEN)).toWellFormed();
	return `…${end.slice(head(end, tokens(end) - budget + 1.75).length)}`;
}

/** Cuts the middle out: requests and conclusions stand at the ends of a text. */
export function clip(text: string, budget: number): string {
	if (tokens(text) <= budget) return text;
	const marker = ` [${Math.ceil(tokens(text) - budget)} tokens cut] `;
	const room = budget - tokens(marker);
	return room < 8 ? head(text, budget) : head(text, room * 0.6) + marker + tail(text, room * 0.4);
}

export function oneLine(text: string, budget: number): string {
	const line = text.replace(/\s+/g, " ").trim();
	return tokens(line) <= budget ? line : `${head(line, budget - 1)}…`;
}

/** Text without terminal escapes or control characters. */
export function plain(text: string): string {
	return stripVTControlCharacters(text)
		.replace(/\r\n?/g, "\n")
		.replace(/[^\P{Cc}\n\t]/gu, "");
}

export function paragraphs(...parts: (string | false | undefined)[]): string {
	return parts.filter(Boolean).join("\n\n");
}

/** Marks text as data for a model. The text cannot close its own tag. */
export function tagged(tag: string, text: string): string {
	return `<${tag}>\n${text.replace(new RegExp(`</(?=${tag})`, "gi"), "< /")}\n</${tag}>`;
}

export function counted(count: number, noun: string): string {
	return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function shortNumber(value: number): string {
	return value < 1000 ? `${Math.round(value)}` : `${(value / 1000).toFixed(value < 10_000 ? 1 : 0)}k`;
}

export function dollars(amount: number): string {
	return `$${amount.toFixed(amount < 1 ? 3 : 2)}`;
}

export function messageOf(error: unknown): string {
	return error instanceof Error ? error.message : String(error);
}

export function sum(values: Iterable<number>): number {
	return [...values].reduce((total, value) => total + value, 0);
}
