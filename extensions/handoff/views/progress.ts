/** What a handoff shows above the editor, where a custom footer cannot hide it. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Cancelled } from "../../shared/model/reply.ts";
import { counted } from "../../shared/text/text.ts";
import type { Handoffs } from "../core/handoffs.ts";
import type { JobProgress, Participant } from "../core/request.ts";
import { cancelHint, lastLines, onInterrupt, showLines } from "./widget.ts";

const WIDGET = "handoff";
const HELD_SHOWN = 3;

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
