/** `/handoff-import`: adds another session's brief, or a Markdown file, to this session. The source is never written. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { Cancelled } from "../../shared/model/reply.ts";
import { readSession } from "../../shared/session/file.ts";
import { tell } from "../../shared/tell.ts";
import { counted } from "../../shared/text/text.ts";
import type { Handoffs } from "../core/handoffs.ts";
import { importMarkdown, importSession, MARKDOWN_FILE } from "../import/brief.ts";
import { cleanCache } from "../import/cache.ts";
import { otherSessions, pickSession, splitSource, WIDGET } from "../import/source.ts";
import { ensureSessionFile } from "../successor/arrival.ts";
import { cancelHint, lastLines, onInterrupt, showLines } from "../views/widget.ts";
import { type Command, defineCommand } from "./define.ts";
import type { Flags } from "./flags.ts";

const LISTING_LIFETIME_MS = 10_000;
const FLAGS = { clean: { help: "empty the cache of notes, or one session's part of it" } } satisfies Flags;

export function importCommand(pi: ExtensionAPI, handoffs: Handoffs): Command {
	// Listing reads every session file, which is too slow to repeat on each key.
	let listing: { at: number; all: ReturnType<typeof otherSessions> } | undefined;
	let isImporting = false;

	async function completeSession(ctx: ExtensionContext): Promise<AutocompleteItem[]> {
		if (!listing || Date.now() - listing.at > LISTING_LIFETIME_MS)
			listing = { at: Date.now(), all: otherSessions(ctx) };
		return (await listing.all).map(({ id, title }) => ({ value: id, label: title, description: id }));
	}

	/** Shows progress while `work` goes on. The user's interrupt key cancels it, and so does leaving the session. */
	async function withProgress(
		ctx: ExtensionContext,
		work: (signal: AbortSignal, show: (text: string) => void) => Promise<void>,
	): Promise<void> {
		const stop = new AbortController();
		const title = ctx.mode === "tui" ? `Import: reading (${cancelHint(ctx, "")})` : "Import: reading";
		const show = (text: string): void => showLines(ctx, WIDGET, title, lastLines(text));
		const finish = (): void => {
			for (const off of hooks) off();
			ctx.ui.setWidget(WIDGET, undefined);
			isImporting = false;
		};
		const cancel = (): void => {
			stop.abort();
			finish();
			tell(ctx, "Import cancelled.");
		};
		const hooks = [onInterrupt(ctx, cancel), pi.on("session_before_switch", cancel), pi.on("session_shutdown", cancel)];
		isImporting = true;
		show("");
		try {
			await work(stop.signal, show);
		} catch (error) {
			if (!stop.signal.aborted) throw error instanceof Cancelled ? new Cancelled("Import cancelled.") : error;
		} finally {
			if (!stop.signal.aborted) finish();
		}
	}

	return defineCommand({
		usage: "/handoff-import [--clean] [path, id or name] [focus]",
		flags: FLAGS,
		firstWord: completeSession,
		async run(ctx, { clean }, text) {
			if (handoffs.job || isImporting)
				throw new Error("A handoff or an import is in progress; try again when it is over.");
			if (clean && !text) return tell(ctx, `Removed ${counted(cleanCache(undefined), "cached file")}.`);
			const picked = text ? undefined : await pickSession(ctx);
			if (!text && !picked) return;
			await ensureSessionFile(pi, ctx);
			await withProgress(ctx, async (signal, onText) => {
				const { path, focus } = picked ? { path: picked, focus: "" } : await splitSource(ctx, text, signal);
				signal.throwIfAborted();
				if (clean) return tell(ctx, `Removed ${counted(cleanCache((await readSession(path)).ref.id), "cached file")}.`);
				const order = { path, focus, signal, onText };
				if (MARKDOWN_FILE.test(path)) return importMarkdown(pi, ctx, order);
				await importSession(pi, ctx, order);
			});
		},
	});
}
