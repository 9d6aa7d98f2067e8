/** Lines above the editor, and the key that cancels what they report. */
import type { ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import { getKeybindings, isKeyRelease, truncateToWidth } from "@earendil-works/pi-tui";
import { oneLine, plain } from "../../shared/text/text.ts";

const PREVIEW_LINES = 4;
const LINE_TOKENS = 100;

export function lastLines(text: string): string[] {
	return text.split("\n").filter(Boolean).slice(-PREVIEW_LINES);
}

/** An RPC client would get the colour's escape codes as text. */
export function colored(ctx: ExtensionContext, color: ThemeColor, text: string): string {
	return ctx.mode === "tui" ? ctx.ui.theme.fg(color, text) : text;
}

export function showLines(
	ctx: ExtensionContext,
	key: string,
	title: string,
	lines: string[],
	color: ThemeColor = "accent",
): void {
	const all = [title, ...lines].map((line, at) =>
		colored(ctx, at === 0 ? color : "muted", oneLine(plain(line), LINE_TOKENS)),
	);
	// pi would wrap plain lines, and the editor would jump as a preview streams.
	const render = (width: number): string[] => all.map((line) => truncateToWidth(` ${line}`, width, "…"));
	if (ctx.mode === "tui") ctx.ui.setWidget(key, () => ({ render, invalidate() {} }));
	else ctx.ui.setWidget(key, all);
}

/** Names the user's own key for `app.interrupt`, or else a command that does the same. */
export function cancelHint(ctx: ExtensionContext, command: string): string {
	const [key] = ctx.mode === "tui" ? getKeybindings().getKeys("app.interrupt") : [];
	return `${key === "escape" ? "Esc" : (key ?? command)} cancels`;
}

/** Returns a function that stops listening. */
export function onInterrupt(ctx: ExtensionContext, cancel: () => void): () => void {
	return ctx.ui.onTerminalInput((data) => {
		if (!getKeybindings().matches(data, "app.interrupt") || isKeyRelease(data)) return undefined;
		cancel();
		return { consume: true };
	});
}
