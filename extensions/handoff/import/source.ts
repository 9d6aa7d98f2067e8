/** Finding what to import: from the command's text, or from a list. */
import { existsSync } from "node:fs";
import { type ExtensionContext, SessionManager, SessionSelectorComponent } from "@earendil-works/pi-coding-agent";
import { customSessionDir, findSession, projectSessions } from "../../shared/session/lookup.ts";
import { pacer } from "../../shared/session/pacer.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { oneLine, plain } from "../../shared/text/text.ts";
import { firstRequestIn, outlineOf } from "../brief/family.ts";
import { openSideTasks } from "../neighbours/side-tasks.ts";
import { leadingWord, typedPath } from "../support/words.ts";
import { showLines } from "../views/widget.ts";
import { MARKDOWN_FILE } from "./brief.ts";

export const WIDGET = "handoff-import";
const TITLE_TOKENS = 15;
const ANOTHER = "Another session…";

/** A name with spaces needs quotes only when a focus follows it. */
export async function splitSource(
	ctx: ExtensionContext,
	text: string,
	signal: AbortSignal,
): Promise<{ path: string; focus: string }> {
	const { word, length } = leadingWord(text);
	const focus = text.slice(length).trim();
	const find = async (name: string): Promise<string> => {
		if (MARKDOWN_FILE.test(name)) return typedPath(name, ctx.cwd);
		return findSession(ctx, /\.jsonl$/i.test(name) ? typedPath(name, ctx.cwd) : name, signal);
	};
	const isIdOrPath = /^[\da-f-]{8,}$|\.jsonl$/i.test(word) || MARKDOWN_FILE.test(word);
	// A focus may itself end in a file's name.
	const mayBeWhole =
		word.length === length &&
		focus &&
		!isIdOrPath &&
		(!MARKDOWN_FILE.test(text) || existsSync(typedPath(text, ctx.cwd)));
	const whole = mayBeWhole ? await find(text).catch((error: Error) => error) : undefined;
	if (typeof whole === "string") return { path: whole, focus: "" };
	signal.throwIfAborted();
	return { path: await find(word).catch((error) => Promise.reject(whole ?? error)), focus };
}

/** Side tasks are offered first, the newest one that has answered at the top. */
export async function pickSession(ctx: ExtensionContext): Promise<string | undefined> {
	const tasks = openSideTasks(ctx).reverse();
	if (tasks.length === 0 || !ctx.hasUI) return pickAnySession(ctx);
	tasks.sort((a, b) => Number(b.state === "answered") - Number(a.state === "answered"));
	const labels = tasks.map(({ name, state }) => `${plain(name)} (${state === "answered" ? state : "no answer yet"})`);
	const choice = await ctx.ui.select("Import which side task?", [...labels, ANOTHER]);
	return choice === ANOTHER ? pickAnySession(ctx) : tasks[labels.indexOf(choice ?? "")]?.path;
}

async function pickAnySession(ctx: ExtensionContext): Promise<string | undefined> {
	if (ctx.mode === "tui") {
		// The picker's own title speaks of resuming.
		showLines(ctx, WIDGET, "Import: choose a session", []);
		const picked = ctx.ui.custom<string | undefined>((tui, _theme, keybindings, close) => {
			const folder = ctx.sessionManager.getSessionDir() || undefined;
			const cancel = (): void => close(undefined);
			return new SessionSelectorComponent(
				(onProgress, signal) => SessionManager.list(ctx.cwd, folder, onProgress, signal),
				(onProgress, signal) => SessionManager.listAll(customSessionDir(ctx), onProgress, signal),
				close,
				cancel,
				cancel,
				() => tui.requestRender(),
				{ keybindings, showRenameHint: false },
				ctx.sessionManager.getSessionFile(),
			);
		});
		return picked.finally(() => ctx.ui.setWidget(WIDGET, undefined));
	}
	if (!ctx.hasUI) throw new Error("Name a session: /handoff-import <path, id or name> [focus].");
	const paths = new Map((await otherSessions(ctx)).map(({ title, id, path }) => [`${title} (${id})`, path]));
	if (paths.size === 0) throw new Error("This project has no other session to import.");
	return paths.get((await ctx.ui.select("Import which session?", [...paths.keys()])) ?? "");
}

/** This project's sessions, but for the current one. pi's own listing would parse every line of each. */
export async function otherSessions(ctx: ExtensionContext): Promise<{ title: string; id: string; path: string }[]> {
	const sessions = [];
	const pause = pacer(undefined);
	const current = ctx.sessionManager.getSessionId();
	for (const { id, path } of await projectSessions(ctx)) {
		if (id === current) continue;
		await pause();
		const outline = outlineOf(path) ?? [];
		const name = outline.findLast((entry) => entry.type === "session_info")?.name;
		sessions.push({
			id,
			path,
			title: oneLine(maskAndStripEscapes(name || firstRequestIn(outline) || id), TITLE_TOKENS),
		});
	}
	return sessions;
}
