/** Finding what to import: from the command's text, or from a list. */
import { existsSync } from "node:fs";
import { type ExtensionContext, SessionSelectorComponent } from "@earendil-works/pi-coding-agent";
import { findSession, sessionLoaders, titleOf } from "../../shared/session/lookup.ts";
import { plain } from "../../shared/text/text.ts";
import { openSideTasks } from "../neighbours/side-tasks.ts";
import { leadingWord, typedPath } from "../support/words.ts";
import { showLines } from "../views/widget.ts";
import { MARKDOWN_FILE } from "./brief.ts";

export const WIDGET = "handoff-import";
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
	const [project, all] = sessionLoaders(ctx);
	const current = ctx.sessionManager.getSessionFile();
	if (ctx.mode === "tui") {
		// The picker's own title speaks of resuming.
		showLines(ctx, WIDGET, "Import: choose a session", []);
		const picked = ctx.ui.custom<string | undefined>((tui, _theme, keybindings, close) => {
			const cancel = (): void => close(undefined);
			const redraw = (): void => tui.requestRender();
			const options = { keybindings, showRenameHint: false };
			return new SessionSelectorComponent(project, all, close, cancel, cancel, redraw, options, current);
		});
		return picked.finally(() => ctx.ui.setWidget(WIDGET, undefined));
	}
	if (!ctx.hasUI) throw new Error("Name a session: /handoff-import <path, id or name> [focus].");
	const others = (await project()).filter(({ path }) => path !== current);
	if (others.length === 0) throw new Error("This project has no other session to import.");
	const paths = new Map(others.map((session) => [`${titleOf(session)} (${session.id})`, session.path]));
	return paths.get((await ctx.ui.select("Import which session?", [...paths.keys()])) ?? "");
}
