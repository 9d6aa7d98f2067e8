/** The names and links of related sessions, read from their files. */
import { existsSync, readFileSync } from "node:fs";
import { contentText } from "@earendil-works/pi-ai";
import { parseSessionEntries, type SessionEntry } from "@earendil-works/pi-coding-agent";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { oneLine } from "../../shared/text/text.ts";
import { linksOf, wasSent } from "./journal.ts";

const TITLE_TOKENS = 15;
/** In a message's text, the quotes in these would be escaped. */
const OUTLINE = ['"type":"session_info"', '"customType":"handoff-link"', '"customType":"handoff-brief"'];
const USER_MESSAGE = '"message":{"role":"user"';

/** A session's names, links, briefs and first request. Parsing all its lines would take a second for a long one. */
export function outlineOf(path: string | undefined): SessionEntry[] | undefined {
	if (!path || !existsSync(path)) return undefined;
	const bytes = readFileSync(path);
	const places = [bytes.indexOf(USER_MESSAGE)].filter((at) => at >= 0);
	for (const mark of OUTLINE) {
		for (let at = bytes.indexOf(mark); at >= 0; at = bytes.indexOf(mark, at + 1)) places.push(at);
	}
	const lineAt = (at: number): string =>
		bytes.toString("utf8", bytes.lastIndexOf("\n", at) + 1, bytes.indexOf("\n", at) + 1 || bytes.length);
	return parseSessionEntries(
		places
			.sort((a, b) => a - b)
			.map(lineAt)
			.join("\n"),
	) as SessionEntry[];
}

/** What a session without a name goes by, as in pi's own list. */
export function firstRequestIn(entries: SessionEntry[]): string | undefined {
	for (const entry of entries) {
		if (entry.type !== "message" || entry.message.role !== "user") continue;
		return oneLine(maskAndStripEscapes(contentText(entry.message.content)), TITLE_TOKENS) || undefined;
	}
	return undefined;
}

/** The file of a session, then of each one that its work was handed on to. */
export function hopsFrom(path: string): string[] {
	const hops = new Set([path]);
	for (const hop of hops) {
		const next = linksOf(outlineOf(hop) ?? [], hop).findLast((link) => !link.isSide && wasSent(link));
		if (next) hops.add(next.path);
	}
	return [...hops];
}
