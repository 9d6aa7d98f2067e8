/** Makes a command from its flags: parsing, `--help` and completion. */
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { tell } from "../../shared/tell.ts";
import { oneLine } from "../../shared/text/text.ts";
import { type Completer, complete } from "./completion.ts";
import { AS_TEXT, type Flags, flagNamed, helpText, parseArguments, splitArguments, type Values } from "./flags.ts";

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
	const flags = { ...own.flags, help: { help: "list the flags" } };
	return {
		onSettled,
		complete: (ctx, input) => complete(ctx, input, flags, firstWord),
		async run(ctx, input) {
			const { values, text } = parseArguments(withDashes(ctx, input.trim(), flags), flags);
			if (values.help) tell(ctx, helpText(usage, own.flags));
			else await run(ctx, values, text);
		},
	};
}

/**
 * A flag without its dashes must not pass for a goal, which would be paid for. One that is a whole command and calls no
 * model gets its dashes, and any other is refused. Text that merely starts with a flag's name stays text.
 */
function withDashes(ctx: ExtensionContext, input: string, flags: Flags): string {
	if (/^(-?\?|-h)$/.test(input)) return "--help";
	// No goal looks like `-s`.
	if (/^[-–—]\p{L}+$/u.test(input)) return `--${input.slice(1)}`;
	const { given, text } = splitArguments(`--${input}`, flags);
	const [{ name = "", value = "" } = {}] = given;
	const flag = flagNamed(flags, name);
	if (!flag) return input;
	if ((name === "help" || flag.alone?.length === 0) && !text) return `--${input}`;
	const isValue = flag.choices?.(ctx).includes(value) || /[\d./\\]/.test(value);
	if ((value || text) && !isValue && !flag.alone?.includes(text)) return input;
	const example = oneLine(`--${name} ${isValue ? value : (flag.value ?? "")}`, 30);
	throw new Error(`A flag needs its dashes, as in ${example}. ${AS_TEXT}`);
}
