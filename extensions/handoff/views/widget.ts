/** What is shown around the editor: a handoff's progress, which a custom footer cannot hide, and the footer's hint. */

import type { ExtensionAPI, ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import { getKeybindings, isKeyRelease, truncateToWidth } from "@earendil-works/pi-tui";
import { Cancelled } from "../../shared/model/reply.ts";
import { readSettings } from "../../shared/settings.ts";
import { counted, oneLine, plain } from "../../shared/text/text.ts";
import type { Handoffs } from "../core/handoffs.ts";
import type { JobProgress, Participant } from "../core/request.ts";

const WIDGET = "handoff";
const HELD_SHOWN = 3;
const PREVIEW_LINES = 4;
const LINE_TOKENS = 100;

export function showProgress(pi: ExtensionAPI, handoffs: Handoffs): Participant {
	let showsFailure = false;
	let stopListening: (() => void) | undefined;

	function clearFailure(_event: unknown, ctx: ExtensionContext): void {
		if (showsFailure) ctx.ui.setWidget(WIDGET, undefined);
		showsFailure = false;
	}
	// By its next input the user has seen it. A run that merely goes on must not wipe it.
	pi.on("input", (event, ctx) => {
		if (event.source !== "extension") clearFailure(event, ctx);
	});
	pi.on("session_shutdown", clearFailure);

	return {
		onProgress(progress, ctx) {
			const { phase, plan, failure } = progress;
			showsFailure = failure !== undefined;
			// Outside a turn of the session's own, pi does nothing on that key.
			if (phase === "writing" && typeof plan.writer === "object") {
				stopListening ??= onInterrupt(ctx, () => handoffs.job?.endEarly(ctx, new Cancelled()));
			} else {
				stopListening?.();
				stopListening = undefined;
			}
			const [cause = "", ...advice] = failure?.split("\n") ?? [];
			if (failure) showLines(ctx, WIDGET, cause, advice, "error");
			else if (phase === "over" || phase === "crossing") ctx.ui.setWidget(WIDGET, undefined);
			else showLines(ctx, WIDGET, titleOf(progress, ctx), bodyOf(progress));
		},
	};
}

function titleOf({ phase, plan, detail }: JobProgress, ctx: ExtensionContext): string {
	if (phase === "waiting") return `Handoff: waiting for ${detail} (/handoff --cancel drops it)`;
	if (phase === "switching")
		return `Handoff: ${plan.destination.audience === "here" ? "replacing the context" : "opening the new session"}`;
	if (plan.writer === "none") return "Handoff: building the brief";
	return `Handoff: writing the notes (${cancelHint(ctx, "/handoff --cancel")}; what you send now is held)`;
}

function bodyOf({ phase, detail, held }: JobProgress): string[] {
	const preview = phase === "writing" ? lastLines(detail) : [];
	if (held.length === 0) return preview;
	return [
		...preview,
		`${counted(held.length, "message")} held:`,
		...held.slice(-HELD_SHOWN).map(({ text }) => `- ${text}`),
	];
}

/** The quiet hint from `warnPercent` on. */
export function registerHint(pi: ExtensionAPI): void {
	let shown: string | undefined;

	function update(_event: unknown, ctx: ExtensionContext): void {
		if (!ctx.hasUI) return;
		const { warnPercent } = readSettings(pi);
		const isDue = (ctx.getContextUsage()?.percent ?? 0) >= warnPercent;
		const hint = isDue ? `context over ${warnPercent}%: /handoff starts fresh` : undefined;
		if (hint !== shown) ctx.ui.setStatus("handoff", hint && colored(ctx, "dim", hint));
		shown = hint;
	}
	pi.on("session_start", update);
	pi.on("turn_start", update);
	pi.on("agent_settled", update);
	pi.on("session_compact", update);
	pi.on("session_tree", update);
	pi.on("model_select", update);
	pi.on("session_shutdown", (_event, ctx) => {
		if (shown) ctx.ui.setStatus("handoff", undefined);
	});
}

export function lastLines(text: string): string[] {
	return text.split("\n").filter(Boolean).slice(-PREVIEW_LINES);
}

/** An RPC client would get the colour's escape codes as text. */
function colored(ctx: ExtensionContext, color: ThemeColor, text: string): string {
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
