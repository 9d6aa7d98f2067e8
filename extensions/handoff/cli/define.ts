/** Makes a command from its flags: parsing, `--help` and completion. pi itself completes paths, at Tab. */
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type AutocompleteItem, fuzzyFilter } from "@earendil-works/pi-tui";
import { tell } from "../../shared/tell.ts";
import { oneLine } from "../../shared/text/text.ts";
import { quoteWord } from "../support/words.ts";
import { AS_TEXT, type Flags, flagNamed, helpText, parseArguments, splitArguments, type Values } from "./flags.ts";

type Suggestions = Promise<AutocompleteItem[] | null>;
type Completer = (ctx: ExtensionContext) => Promise<AutocompleteItem[]>;

/** Nobody completes inside a long paste, and finding its last word would be slow. */
const LONGEST_INPUT = 2000;
/** Anything else may be a path, which Enter must not replace with a session that mentions it. */
const BARE_WORD = /^[\p{L}\d_-]+$/u;

export interface Command {
	run: (ctx: ExtensionCommandContext, input: string) => Promise<void>;
	complete: (ctx: ExtensionContext, input: string) => Suggestions;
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

async function complete(ctx: ExtensionContext, input: string, flags: Flags, firstWord?: Completer): Suggestions {
	if (input.length > LONGEST_INPUT) return null;
	const before = input.replace(/\S*$/, "");
	const word = input.slice(before.length);
	const { given, text, isAllText } = splitArguments(before, flags);
	if (isAllText) return null;
	const last = given.at(-1);
	const isOpen = last && last.value === undefined && before.trimEnd().endsWith(last.name);
	const pending = isOpen ? flagNamed(flags, last.name) : undefined;
	const allFlags = Object.entries(flags).map(([name, { help }]) => item(`--${name}`, help));

	let items: AutocompleteItem[] = [];
	if (pending?.value) items = pending.choices?.(ctx).map((value) => item(value)) ?? [];
	// Within text, a loose match would turn the user's own `--force` into one of ours at Enter.
	else if (text) items = allFlags.filter(({ value }) => word.length > 2 && value.startsWith(word));
	else if (word.startsWith("-")) items = allFlags;
	else if (BARE_WORD.test(word) && !flagNamed(flags, word.toLowerCase())) items = (await firstWord?.(ctx)) ?? [];

	// With the list open, Enter would complete the word again instead of running the command.
	if (items.some(({ value }) => value === word)) return null;
	const matches = fuzzyFilter(items, word, ({ value, label }) => (value === label ? value : `${label} ${value}`));
	// pi replaces the whole argument text.
	return matches.length > 0 ? matches.map((each) => ({ ...each, value: before + quoteWord(each.value) })) : null;
}

function item(value: string, description?: string): AutocompleteItem {
	return { value, label: value, description };
}
