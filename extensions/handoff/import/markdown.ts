/** A Markdown file as an import: an exported brief, or anybody's notes. */
import {
	type ExtensionAPI,
	type ExtensionContext,
	estimateTokens,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { readDocument } from "../../shared/files.ts";
import { sessionModel } from "../../shared/models.ts";
import { quote } from "../../shared/quote.ts";
import { shortNumber, sum, tokens } from "../../shared/text.ts";
import { roomForMessages } from "../brief/open-messages.ts";

export const MARKDOWN_FILE = /\.(md|markdown|txt)$/i;
const MOST_KILOBYTES = 1024;

/** The whole file, masked and quoted. */
export function markdownHistory(pi: ExtensionAPI, ctx: ExtensionContext, path: string): string {
	const text = quote("file", readDocument(path, MOST_KILOBYTES));
	const { model } = sessionModel(ctx);
	const tooLong = (room: number): string =>
		`${path} has ${shortNumber(tokens(text))} tokens, and this model has room for ${shortNumber(room)}`;
	if (tokens(text) > roomForMessages(model)) throw new Error(`${tooLong(roomForMessages(model))}.`);
	// pi has no figure between a compaction and the next reply.
	const used =
		ctx.getContextUsage()?.tokens ?? sum(ctx.sessionManager.buildSessionProjection().messages.map(estimateTokens));
	// Past its reserve, pi would compact the file away. In a small window the reserve would leave no room at all.
	const { reserveTokens } = SettingsManager.inMemory(pi.getSettings()).getCompactionSettings(model);
	const left = Math.max(0, model.contextWindow - used - Math.min(reserveTokens, model.contextWindow / 4));
	if (model.contextWindow > 0 && tokens(text) > left) {
		throw new Error(`${tooLong(left)} beside this conversation. Import it after /handoff or /compact.`);
	}
	return text;
}
