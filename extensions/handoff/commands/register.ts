/** What the three commands share: parsing, help, completion and one clear message for each error. */
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { tell } from "../../shared/tell.ts";
import { messageOf } from "../../shared/text.ts";
import type { Host } from "../core/job.ts";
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
}

export function registerCommand<F extends Flags>(host: Host, command: Command<F>): void {
	const flags = { ...command.flags, help: { help: "show this" } };
	// pi gives completions no context.
	let current: ExtensionContext | undefined;
	host.pi.on("session_start", (_event, ctx) => {
		current = ctx;
	});
	host.pi.on("session_shutdown", () => {
		current = undefined;
	});

	host.pi.registerCommand(command.name, {
		description: command.description,
		getArgumentCompletions: (input) => (current ? complete(current, input, flags, command.firstWord) : null),
		async handler(input, ctx) {
			const { phase, job } = host.state;
			if (phase === "crossing") job.missed.push(`/${command.name} ${input}`);
			if (phase === "crossing" || phase === "closed") return;
			if (input === CLAIM_ARGUMENT) {
				job?.claim?.(ctx);
				return job && waitForHandoff(host, ctx);
			}
			try {
				const { values, text } = parseArguments(input, flags);
				if (values.help) tell(ctx, helpText(`/${command.name} ${command.usage}`, flags));
				else await command.run(ctx, values, text);
			} catch (error) {
				if (!current) return;
				tell(ctx, messageOf(error), "error");
				if (!ctx.hasUI) process.exitCode = 1;
			}
		},
	});
}

/**
 * Keeps a command busy until its handoff is over, which `pi -p` needs and RPC clients expect. The terminal UI would
 * meanwhile hide what the user submits, so there the command returns at once.
 */
export async function waitForHandoff(host: Host, ctx: ExtensionCommandContext): Promise<void> {
	const { mode, hasUI } = ctx;
	if (mode === "tui" || (await host.done) || hasUI || host.state.phase === "closed") return;
	process.exitCode = 1;
	await ctx.waitForIdle();
}
