/** An editor waits for a run to settle after each prompt, so a command that starts none ends with an empty one. */
import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { runEmpty } from "../core/run.ts";

/** pi takes a moment to pass on a prompt that the command has sent. */
const PROMPT_MS = 50;

/** Call this as a command starts, and what it returns as the command ends. */
export function watchEditorTurn(pi: ExtensionAPI, ctx: ExtensionContext): () => Promise<void> {
	let isOver = false;
	const end = (): void => {
		isOver = true;
		for (const off of hooks) off();
	};
	const hooks = [
		pi.on("agent_start", end),
		pi.on("session_shutdown", end),
		pi.on("session_before_switch", () => finish()),
	];
	async function finish(): Promise<undefined> {
		await sleep(PROMPT_MS);
		const isWaiting = !isOver && ctx.isIdle();
		end();
		if (isWaiting) await runEmpty(pi);
	}
	return finish;
}
