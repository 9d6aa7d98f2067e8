/** `/handoff-import`: adds another session's brief to this one. The source is read, never written. */
import { type ExtensionCommandContext, SessionSelectorComponent } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { damageNote, readSession } from "../../shared/session-file.ts";
import { findSession, sessionLoaders, titleOf } from "../../shared/session-lookup.ts";
import { FORMAT_VERSION, IMPORT_MESSAGE, type Import } from "../../shared/stored.ts";
import { tell } from "../../shared/tell.ts";
import { counted } from "../../shared/text.ts";
import type { Flags } from "../commands/flags.ts";
import { registerCommand } from "../commands/register.ts";
import type { Host } from "../core/job.ts";
import { cancelOnEscape, lastLines, showLines } from "../views/progress.ts";
import { importedBrief } from "./brief.ts";
import { cleanCache } from "./cache.ts";

const WIDGET = "handoff-import";
const LISTING_LIFETIME_MS = 10_000;
const FLAGS = { clean: { help: "empty the cache of notes, or one session's part of it" } } satisfies Flags;

export function registerImport(host: Host): void {
	const { pi } = host;
	// Listing parses every session file, which is too slow to repeat on each key.
	let listing: { at: number; items: Promise<AutocompleteItem[]> } | undefined;

	async function importSession(ctx: ExtensionCommandContext, path: string, focus: string): Promise<void> {
		const stop = new AbortController();
		const show = (text: string): void =>
			showLines(ctx, WIDGET, "Import: reading the session (Esc cancels)", lastLines(text));
		const cancel = (): void => {
			stop.abort();
			ctx.ui.setWidget(WIDGET, undefined);
			tell(ctx, "Import cancelled.");
		};
		const hooks = [cancelOnEscape(ctx, cancel), pi.on("session_shutdown", cancel)];
		show("");
		try {
			const source = await readSession(path, stop.signal);
			stop.signal.throwIfAborted();
			if (source.ref.id === ctx.sessionManager.getSessionId()) throw new Error("That is the current session.");
			const damage = damageNote(source);
			if (damage) tell(ctx, damage, "warning");
			const { text, cost } = await importedBrief(pi, ctx, { source, focus, signal: stop.signal, onText: show });
			const details: Import = { version: FORMAT_VERSION, source: source.ref, cost };
			pi.sendMessage({ customType: IMPORT_MESSAGE, content: text, display: true, details }, { triggerTurn: false });
		} catch (error) {
			if (!stop.signal.aborted) throw error;
		} finally {
			for (const off of hooks) off();
			if (!stop.signal.aborted) ctx.ui.setWidget(WIDGET, undefined);
		}
	}

	registerCommand(host, {
		name: "handoff-import",
		description: "Add another session's brief to this one",
		usage: "[--clean] [path, id or name] [focus]",
		flags: FLAGS,
		firstWord(ctx) {
			if (!listing || Date.now() - listing.at > LISTING_LIFETIME_MS) {
				const current = ctx.sessionManager.getSessionId();
				const items = sessionLoaders(ctx)[0]().then((sessions) =>
					sessions.flatMap((each) =>
						each.id === current ? [] : { value: each.id, label: titleOf(each), description: each.id },
					),
				);
				listing = { at: Date.now(), items };
			}
			return listing.items;
		},
		async run(ctx, { clean }, text) {
			const { path, focus } = text ? await splitSource(ctx, text) : { path: undefined, focus: "" };
			if (clean) {
				const id = path && (await readSession(path)).ref.id;
				return tell(ctx, `Removed ${counted(cleanCache(id), "cached file")}.`);
			}
			const source = path ?? (await pickSession(ctx));
			if (source) await importSession(ctx, source, focus);
		},
	});
}

/** A name with spaces needs quotes only when a focus follows it. */
async function splitSource(ctx: ExtensionCommandContext, text: string): Promise<{ path: string; focus: string }> {
	const [, quote, quoted, word = "", focus = ""] = text.match(/^(?:(["'])(.+?)\1|(\S+))\s*(.*)$/s) ?? [];
	const isIdOrPath = /^[\da-f-]{8,}$|\.jsonl$/i.test(word);
	const whole =
		!quote && focus && !isIdOrPath ? await findSession(ctx, text).catch((error: Error) => error) : undefined;
	if (typeof whole === "string") return { path: whole, focus: "" };
	return { path: await findSession(ctx, quoted ?? word).catch((error) => Promise.reject(whole ?? error)), focus };
}

async function pickSession(ctx: ExtensionCommandContext): Promise<string | undefined> {
	const [project, all] = sessionLoaders(ctx);
	const current = ctx.sessionManager.getSessionFile();
	if (ctx.mode === "tui") {
		// The picker's own title speaks of resuming.
		showLines(ctx, WIDGET, "Import: choose a session", []);
		return ctx.ui.custom((tui, _theme, keybindings, close) => {
			const done = (path?: string): void => {
				ctx.ui.setWidget(WIDGET, undefined);
				close(path);
			};
			const cancel = (): void => done();
			const options = { keybindings, showRenameHint: false };
			return new SessionSelectorComponent(
				project,
				all,
				done,
				cancel,
				cancel,
				() => tui.requestRender(),
				options,
				current,
			);
		});
	}
	if (!ctx.hasUI) throw new Error("Name a session: /handoff-import <path, id or name> [focus].");
	const others = (await project()).filter(({ path }) => path !== current);
	if (others.length === 0) throw new Error("This project has no other session to import.");
	const paths = new Map(others.map((session) => [`${titleOf(session)} (${session.id})`, session.path]));
	return paths.get((await ctx.ui.select("Import which session?", [...paths.keys()])) ?? "");
}
