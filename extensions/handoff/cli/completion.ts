/** Autocompletion for a command's flags, their values and its first word. */
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type AutocompleteItem, fuzzyFilter } from "@earendil-works/pi-tui";
import { plain } from "../../shared/text/text.ts";
import { quoteWord, typedPath } from "../support/words.ts";
import { type Flags, flagNamed, splitArguments } from "./flags.ts";

export type Completer = (ctx: ExtensionContext, typed: string) => Promise<AutocompleteItem[]>;

/** The word being typed, which may be in quotes that are still open or were just closed by a completion. */
const LAST_WORD = /(?<!\S)(?:"[^"]*"?|\S*)$/;
/** Nobody completes inside a long paste, and the pattern above would be slow on one. */
const LONGEST_INPUT = 2000;

export async function complete(
	ctx: ExtensionContext,
	input: string,
	flags: Flags,
	firstWord?: Completer,
): Promise<AutocompleteItem[] | null> {
	if (input.length > LONGEST_INPUT) return null;
	const typed = input.match(LAST_WORD)?.[0] ?? "";
	const before = input.slice(0, input.length - typed.length);
	const word = typed.replaceAll('"', "");
	const { given, text, isAllText } = splitArguments(before, flags);
	if (isAllText) return null;
	const last = given.at(-1);
	const isOpen = last && last.value === undefined && before.trimEnd().endsWith(last.name);
	const pending = isOpen ? flagNamed(flags, last.name) : undefined;

	let items: AutocompleteItem[] = [];
	if (pending?.value) items = itemsOf(pending.choices?.(ctx, word) ?? []);
	else if (word.startsWith(text ? "--" : "-") && !(text && word === "--")) {
		items = Object.entries(flags).map(([name, { help }]) => ({
			value: `--${name}`,
			label: `--${name}`,
			description: help,
		}));
		// Within text, a loose match would turn the user's own `--force` into one of ours at Enter.
		if (text) items = items.filter(({ value }) => value.startsWith(word));
	} else if (word && !text && firstWord && !flagNamed(flags, word.toLowerCase())) items = await firstWord(ctx, word);

	// With the list open, Enter would complete the word again instead of running the command.
	const isWhole = items.some(({ value }) => value === word || value === `${word}/`);
	if (isWhole && !(word.endsWith("/") && items.length > 1)) return null;
	const matches = fuzzyFilter(items, word, ({ value, label }) => (value === label ? value : `${label} ${value}`));
	// pi replaces the whole argument text.
	return matches.length > 0 ? matches.map((item) => ({ ...item, value: before + quoteWord(item.value) })) : null;
}

export function itemsOf(values: string[]): AutocompleteItem[] {
	return values.map((value) => ({ value, label: value }));
}

/** A folder that has been typed in full comes first, so that Enter does not go down into another. */
export function foldersStartingWith(ctx: ExtensionContext, typed: string): string[] {
	return [...(typed.endsWith("/") ? [typed] : []), ...pathsStartingWith(ctx, typed)];
}

/** The folders that `typed` is the start of, and such files as match `files`. */
export function pathsStartingWith(ctx: ExtensionContext, typed: string, files?: RegExp): string[] {
	const start = typed.replace(/^.*[/\\]/, "");
	const typedFolder = typed.slice(0, typed.length - start.length);
	const folder = typedPath(typedFolder, ctx.cwd);
	try {
		return readdirSync(folder).flatMap((name) => {
			if (!name.startsWith(start) || (name.startsWith(".") && !start) || plain(name) !== name) return [];
			if (statSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory()) return `${typedFolder}${name}/`;
			return files?.test(name) ? typedFolder + name : [];
		});
	} catch {
		// What has been typed so far is no folder that can be read.
		return [];
	}
}
