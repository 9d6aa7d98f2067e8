/** A Markdown file as an import: an exported brief, or anybody's notes. */
import {
	type ExtensionAPI,
	type ExtensionContext,
	estimateTokens,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { sessionModel } from "../../shared/model/models.ts";
import { quote } from "../../shared/text/quote.ts";
import { shortNumber, sum, tokens } from "../../shared/text/text.ts";
import { roomForMessages } from "../brief/open-messages.ts";
import { readDocument } from "../support/files.ts";

export const MARKDOWN_FILE = /\.(md|markdown|txt)$/i;
const MOST_KILOBYTES = 1024;

/** The whole file, masked and quoted. */
export function markdownHistory(pi: ExtensionAPI, ctx: ExtensionContext, path: string): string {
	const text = quote("file", readDocument(path, MOST_KILOBYTES));
	const room = roomBesideContext(pi, ctx);
	if (tokens(text) <= room) return text;
	throw new Error(
		`${path} has ${shortNumber(tokens(text))} tokens, and this session has room for ${shortNumber(room)} more.`,
	);
}

function roomBesideContext(pi: ExtensionAPI, ctx: ExtensionContext): number {
	const { model } = sessionModel(ctx);
	// pi has no figure between a compaction and the next reply.
	const used =
		ctx.getContextUsage()?.tokens ?? sum(ctx.sessionManager.buildSessionProjection().messages.map(estimateTokens));
	// Past its reserve, pi would compact the file away. In a small window the reserve would leave no room at all.
	const { reserveTokens } = SettingsManager.inMemory(pi.getSettings()).getCompactionSettings(model);
	const window = model.contextWindow || Number.POSITIVE_INFINITY;
	return Math.max(0, Math.min(roomForMessages(model), window - used - Math.min(reserveTokens, window / 4)));
}
