/** Makes a command from its flags: parsing, `--help` and completion. */
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { tell } from "../../shared/tell.ts";
import { type Completer, complete } from "./completion.ts";
import { type Flags, helpText, parseArguments, type Values } from "./flags.ts";

export interface Command {
	run: (ctx: ExtensionCommandContext, input: string) => Promise<void>;
	complete: (ctx: ExtensionContext, input: string) => Promise<AutocompleteItem[] | null>;
	/** Runs instead when the package sends itself the command from `agent_settled`. */
	onSettled?: (ctx: ExtensionCommandContext) => Promise<void>;
}

interface Definition<F extends Flags> extends Pick<Command, "onSettled"> {
	usage: string;
	flags: F;
	firstWord?: Completer;
	run: (ctx: ExtensionCommandContext, values: Values<F>, text: string) => Promise<void>;
}

export function defineCommand<F extends Flags>({ usage, firstWord, run, onSettled, ...own }: Definition<F>): Command {
	const flags = { ...own.flags, help: { help: "show this" } };
	return {
		onSettled,
		complete: (ctx, input) => complete(ctx, input, flags, firstWord),
		async run(ctx, input) {
			const { values, text } = parseArguments(input, flags);
			if (values.help) tell(ctx, helpText(usage, flags));
			else await run(ctx, values, text);
		},
	};
}
