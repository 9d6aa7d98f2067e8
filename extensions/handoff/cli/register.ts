/** What the three commands share: they load at first use, never run in a switch, and give one message for each error. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { loadNow } from "../../shared/lazy.ts";
import { Cancelled } from "../../shared/model/reply.ts";
import { tell } from "../../shared/tell.ts";
import { messageOf } from "../../shared/text/text.ts";
import type { Handoffs } from "../core/handoffs.ts";
import { CLAIM_ARGUMENT, isInEditor } from "../core/run.ts";
import type { Command } from "./define.ts";
import { watchEditorTurn } from "./editor-turn.ts";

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
			if (handoffs.phase === "crossing" && !isSettled) handoffs.job?.missCommand(`/${name} ${input}`);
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
