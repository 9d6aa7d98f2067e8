/** What the three commands share: they load at first use, never run in a switch, and give one message for each error. */

import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { loadNow } from "../../shared/lazy.ts";
import { Cancelled } from "../../shared/model/reply.ts";
import { tell } from "../../shared/tell.ts";
import { messageOf } from "../../shared/text/text.ts";
import type { Handoffs } from "../core/handoffs.ts";
import { CLAIM_ARGUMENT, isInEditor, runEmpty } from "../core/run.ts";
import type { Command } from "./define.ts";

/** pi takes a moment to pass on a prompt that the command has sent. */
const PROMPT_MS = 50;

interface Registration {
	name: string;
	description: string;
	load: () => Promise<Command>;
}

export function registerCommand(pi: ExtensionAPI, handoffs: Handoffs, { name, description, load }: Registration): void {
	let loaded: Promise<Command> | undefined;
	const command = (): Promise<Command> => {
		loaded ??= loadNow(load);
		return loaded;
	};
	// pi gives completions no context.
	let current: ExtensionContext | undefined;
	pi.on("session_start", (_event, ctx) => {
		current = ctx;
	});

	pi.registerCommand(name, {
		description,
		async getArgumentCompletions(input) {
			const { complete } = await command();
			return current && !handoffs.isClosed ? complete(current, input) : null;
		},
		async handler(input, ctx) {
			const { run, onSettled } = await command();
			const isSettled = input === CLAIM_ARGUMENT;
			if (handoffs.phase === "crossing" && !isSettled) handoffs.job?.missedCommands.push(`/${name} ${input}`);
			if (handoffs.phase === "crossing" || handoffs.isClosed) return;
			const endTurn = !isSettled && isInEditor(ctx) ? watchEditorTurn(pi, ctx) : undefined;
			try {
				await (isSettled ? onSettled?.(ctx) : run(ctx, input));
			} catch (error) {
				if (handoffs.isClosed) return;
				tell(ctx, messageOf(error), error instanceof Cancelled ? "info" : "error");
				if (!ctx.hasUI) process.exitCode = 1;
			}
			await endTurn?.();
		},
	});
}

/**
 * An editor waits for a run to settle after each prompt, so a command that starts none ends with an empty one.
 * Call this as a command starts, and what it returns as the command ends.
 */
function watchEditorTurn(pi: ExtensionAPI, ctx: ExtensionContext): () => Promise<void> {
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
