/** A Markdown file as an import: an exported brief, or anybody's notes. */
import { statSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { readText } from "../../shared/files.ts";
import { sessionModel } from "../../shared/models.ts";
import { quote } from "../../shared/quote.ts";
import { shortNumber, tokens } from "../../shared/text.ts";
import { roomForMessages } from "../brief/open-messages.ts";

export const MARKDOWN_FILE = /\.(md|markdown|txt)$/i;
const MOST_MEGABYTES = 1;

/** The whole file, masked and quoted. */
export function markdownHistory(ctx: ExtensionContext, path: string): string {
	const stats = statSync(path, { throwIfNoEntry: false });
	if (!stats) throw new Error(`${path} does not exist.`);
	if (!stats.isFile()) throw new Error(`${path} is not a file.`);
	if (stats.size > MOST_MEGABYTES * 2 ** 20)
		throw new Error(`${path} is larger than the ${MOST_MEGABYTES} MB limit for Markdown.`);
	const text = readText(path).trim();
	if (!text) throw new Error(`${path} is empty.`);
	if (text.includes("\0")) throw new Error(`${path} is not UTF-8 text; save it as that.`);
	const room = roomForMessages(sessionModel(ctx).model);
	if (tokens(text) > room) {
		throw new Error(
			`${path} has ${shortNumber(tokens(text))} tokens, and this model has room for ${shortNumber(room)}.`,
		);
	}
	return quote("file", text);
}
