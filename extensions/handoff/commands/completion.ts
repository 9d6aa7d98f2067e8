/** Autocompletion for a command's flags, their values and its first word. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type AutocompleteItem, fuzzyFilter } from "@earendil-works/pi-tui";
import { type Flags, splitArguments } from "./flags.ts";

export type Completer = (ctx: ExtensionContext) => Promise<AutocompleteItem[]>;

export async function complete(
	ctx: ExtensionContext,
	input: string,
	flags: Flags,
	firstWord?: Completer,
): Promise<AutocompleteItem[] | null> {
	const word = input.split(/\s/).at(-1) ?? "";
	const before = input.slice(0, input.length - word.length);
	const { words, text } = splitArguments(before, flags);
	if (text) return null;
	const pending = flags[words.at(-1)?.slice(2) ?? ""];
	let items: AutocompleteItem[] = [];
	if (pending?.value) items = (pending.choices?.(ctx) ?? []).map((value) => ({ value, label: value }));
	else if (word.startsWith("-")) {
		items = Object.entries(flags).map(([name, { help }]) => ({
			value: `--${name}`,
			label: `--${name}`,
			description: help,
		}));
	} else if (word && firstWord) items = await firstWord(ctx);
	// With the list open, Enter would complete the word again instead of running the command.
	if (items.some(({ value }) => value === word)) return null;
	const matches = fuzzyFilter(items, word, ({ value, label }) => (value === label ? value : `${label} ${value}`));
	// pi replaces the whole argument text.
	return matches.length > 0 ? matches.map((item) => ({ ...item, value: `${before}${item.value}` })) : null;
}
