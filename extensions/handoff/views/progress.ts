/** What is on screen while something is under way: the lines above the editor, and the relay's footer. */
import type { ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import { isKeyRelease, matchesKey } from "@earendil-works/pi-tui";
import type { Relay } from "../../shared/stored.ts";
import { oneLine, plain } from "../../shared/text.ts";
import type { State } from "../core/job.ts";
import { describeRelay } from "../relay/state.ts";

const TITLES = {
	waiting: "Handoff: waiting for the run to end (/handoff --cancel drops it)",
	writing: "Handoff: writing the notes (Esc cancels; what you send now is held)",
	switching: "Handoff: opening the new session",
	crossing: "Handoff: opening the new session",
};

export function showJob(ctx: ExtensionContext, { phase, job }: State, preview = ""): void {
	if (!job) return void ctx.ui.setWidget("handoff", undefined);
	const held = job.held.slice(-3).map(({ text }) => `Held: ${text}`);
	if (job.held.length > 3) held.unshift(`Held: ${job.held.length - 3} earlier`);
	showLines(ctx, "handoff", TITLES[phase], [...lastLines(preview), ...held]);
}

export function lastLines(text: string): string[] {
	return text.split("\n").filter(Boolean).slice(-4);
}

/** An RPC client would get the colour's escape codes as text. */
export function colored(ctx: ExtensionContext, color: ThemeColor, text: string): string {
	return ctx.mode === "tui" ? ctx.ui.theme.fg(color, text) : text;
}

export function showLines(ctx: ExtensionContext, key: string, title: string, lines: string[]): void {
	const body = lines.map((line) => colored(ctx, "muted", oneLine(plain(line), 19)));
	ctx.ui.setWidget(key, [colored(ctx, "accent", title), ...body]);
}

export function showRelay(ctx: ExtensionContext, relay: Relay | undefined): void {
	ctx.ui.setStatus("handoff-relay", relay && `relay: ${describeRelay(relay)}`);
}

/** Outside a turn, pi does nothing on Esc. Returns a function that stops listening. */
export function cancelOnEscape(ctx: ExtensionContext, cancel: () => void): () => void {
	return ctx.ui.onTerminalInput((data) => {
		if (!matchesKey(data, "escape") || isKeyRelease(data)) return undefined;
		cancel();
		return { consume: true };
	});
}
