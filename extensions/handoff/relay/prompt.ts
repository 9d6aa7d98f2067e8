/** Waking a relay's agent. `pi -p` exits when a command returns, so there this lasts as long as the relay. */
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { sendPrompt } from "../core/run.ts";
import { waitOutHolds } from "../neighbours/prepare.ts";
import { AFTER_HOLD } from "./notices.ts";

/** For an agent that ended its turn because its handoff was held. A result may wake it first; otherwise this does. */
export async function wakeAfterHold(
	pi: ExtensionAPI,
	ctx: ExtensionCommandContext,
	isOn: () => boolean,
): Promise<void> {
	const { hasUI } = ctx;
	const overtaken = new AbortController();
	const hooks = [
		pi.on("agent_start", () => overtaken.abort("woken")),
		pi.on("session_shutdown", () => overtaken.abort("closed")),
	];
	if (!ctx.isIdle()) overtaken.abort("woken");
	const waiting = waitOutHolds(pi, "tool", overtaken.signal)
		.then(
			() => (isOn() ? sendPrompt(pi, ctx, AFTER_HOLD) : undefined),
			() => (overtaken.signal.reason === "woken" ? ctx.waitForIdle() : undefined),
		)
		.finally(() => {
			for (const off of hooks) off();
		});
	if (!hasUI) await waiting;
}
