/** Messages to the user. Without a UI, pi drops notifications, so they go to standard error. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { plain } from "./text/text.ts";

const warned = new Set<string>();

export function tell(ctx: ExtensionContext, text: string, level: "info" | "warning" | "error" = "info"): void {
	if (ctx.hasUI) ctx.ui.notify(plain(text), level);
	else console.error(plain(text));
}

/** Once per process, so that a bad setting is not reported again in every successor. */
export function warnOnce(ctx: ExtensionContext, text: string): void {
	if (!warned.has(text)) tell(ctx, text, "warning");
	warned.add(text);
}
