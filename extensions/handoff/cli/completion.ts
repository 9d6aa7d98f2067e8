import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type AutocompleteItem, fuzzyFilter } from "@earendil-works/pi-tui";
import { quoteWord } from "../support/words.ts";
import { type Flags, flagNamed, splitArguments } from "./flags.ts";

export type Completer = (ctx: ExtensionContext) => Promise<AutocompleteItem[]>;

/** Nobody completes inside a long paste, and finding its last word would be slow. */
const LONGEST_INPUT = 2000;
/** Anything else may be a path, which Enter must not replace with a session that mentions it. */
const BARE_WORD = /^[\p{L}\d_-]+$/u;

export async function complete(
	ctx: ExtensionContext,
	input: string,
	flags: Flags,
	firstWord?: Completer,
): Promise<AutocompleteItem[] | null> {
	if (input.length > LONGEST_INPUT) return null;
	const before = input.replace(/\S*$/, "");
	const word = input.slice(before.length);
	const { given, text, isAllText } = splitArguments(before, flags);
	if (isAllText) return null;
	const last = given.at(-1);
	const isOpen = last && last.value === undefined && before.trimEnd().endsWith(last.name);
	const pending = isOpen ? flagNamed(flags, last.name) : undefined;

	let items: AutocompleteItem[] = [];
	if (pending?.value) items = pending.choices?.(ctx).map((value) => ({ value, label: value })) ?? [];
	else if (word.startsWith(text ? "--" : "-") && !(text && word === "--")) {
		items = Object.entries(flags).map(([name, { help }]) => ({
			value: `--${name}`,
			label: `--${name}`,
			description: help,
		}));
		// Within text, a loose match would turn the user's own `--force` into one of ours at Enter.
		if (text) items = items.filter(({ value }) => value.startsWith(word));
	} else if (firstWord && !text && BARE_WORD.test(word) && !flagNamed(flags, word.toLowerCase()))
		items = await firstWord(ctx);

	// With the list open, Enter would complete the word again instead of running the command.
	if (items.some(({ value }) => value === word)) return null;
	const matches = fuzzyFilter(items, word, ({ value, label }) => (value === label ? value : `${label} ${value}`));
	// pi replaces the whole argument text.
	return matches.length > 0 ? matches.map((item) => ({ ...item, value: before + quoteWord(item.value) })) : null;
}
