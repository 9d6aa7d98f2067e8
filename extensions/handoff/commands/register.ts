/** What the three commands share: parsing, help, completion and one clear message for each error. */
import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Cancelled } from "../../shared/reply.ts";
import { tell } from "../../shared/tell.ts";
import { messageOf } from "../../shared/text.ts";
import type { Handoffs } from "../core/handoffs.ts";
import { CLAIM_ARGUMENT } from "../core/run.ts";
import { type Completer, complete } from "./completion.ts";
import { type Flags, helpText, parseArguments, type Values } from "./flags.ts";

export interface Command<F extends Flags> {
	name: string;
	description: string;
	usage: string;
	flags: F;
	firstWord?: Completer;
	run: (ctx: ExtensionCommandContext, values: Values<F>, text: string) => Promise<void>;
	/** Runs instead when the package sends itself the command from `agent_settled`. */
	onSettled?: (ctx: ExtensionCommandContext) => Promise<void>;
}

export function registerCommand<F extends Flags>(pi: ExtensionAPI, handoffs: Handoffs, command: Command<F>): void {
	const flags = { ...command.flags, help: { help: "show this", alone: [] } };
	// pi gives completions no context.
	let current: ExtensionContext | undefined;
	pi.on("session_start", (_event, ctx) => {
		current = ctx;
	});

	pi.registerCommand(command.name, {
		description: command.description,
		getArgumentCompletions: (input) =>
			current && !handoffs.isClosed ? complete(current, input, flags, command.firstWord) : null,
		async handler(input, ctx) {
			const isSettled = input === CLAIM_ARGUMENT;
			if (handoffs.phase === "crossing" && !isSettled) handoffs.job?.missCommand(`/${command.name} ${input}`);
			if (handoffs.phase === "crossing" || handoffs.isClosed) return;
			if (isSettled) return command.onSettled?.(ctx);
			try {
				const { values, text } = parseArguments(input, flags);
				if (values.help) tell(ctx, helpText(`/${command.name} ${command.usage}`, flags));
				else await command.run(ctx, values, text);
			} catch (error) {
				if (handoffs.isClosed) return;
				tell(ctx, messageOf(error), error instanceof Cancelled ? "info" : "error");
				if (!ctx.hasUI) process.exitCode = 1;
			}
		},
	});
}
