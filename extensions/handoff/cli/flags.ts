/**
 * A command's arguments: flags, then text that is taken verbatim, then flags again. At the end only the command's own
 * flags count, so that other dashes stay text. A lone `--` before the text makes all of it text.
 */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { didYouMean } from "../../shared/text/suggest.ts";
import { leadingWord, quoteWord } from "../support/words.ts";

export interface Flag {
	help: string;
	/** The placeholder of the flag's value, if it takes one. */
	value?: string;
	choices?: (ctx: ExtensionContext) => string[];
	/** The flag is a command of its own. It takes no text, and only the flags listed here. */
	alone?: string[];
	/** The flags that make no sense beside this one. */
	excludes?: string[];
	/** The flag sets a limit, so it must not pass for text when it is misplaced or mistyped. */
	isLimit?: boolean;
}
export type Flags = Record<string, Flag>;
export type Values<F extends Flags> = { [K in keyof F]?: F[K] extends { value: string } ? string : boolean };

/** A flag as it was typed, and where it ends. */
interface Given {
	name: string;
	value: string | undefined;
	end: number;
}

/** Keyboards and chat programs turn two hyphens into a long dash. */
const FLAG = /\s*(--|[-–—])([^\s=]+)(=?)/y;
const GAP_BEFORE_VALUE = /\s+(?!--)(?=\S)/y;
const FLAG_WITH_NUMBER = /(?<![\w–—-])(([-–—]{0,2})([\w-]{1,20}))[\s=:]{1,9}["'<]?\p{Sc}?\.?\d/gu;
const LONE_DASHES = /^--(?!\S)/;
export const AS_TEXT = "To keep it as text, put -- before the text.";

function matchAt(pattern: RegExp, input: string, at: number): RegExpExecArray | null {
	pattern.lastIndex = at;
	return pattern.exec(input);
}

export function flagNamed(flags: Flags, name: string): Flag | undefined {
	return Object.hasOwn(flags, name) ? flags[name] : undefined;
}

/** The flags that follow one another from `start` on, without judging them. */
function flagsFrom(input: string, start: number, flags: Flags): Given[] {
	const given: Given[] = [];
	let end = start;
	for (let match = matchAt(FLAG, input, end); match; match = matchAt(FLAG, input, end)) {
		const [whole, dashes, typed = "", equals] = match;
		const name = typed.toLowerCase();
		const flag = flagNamed(flags, name);
		if (!flag && dashes !== "--") break;
		end += whole.length;
		const gap = !equals && flag?.value ? (matchAt(GAP_BEFORE_VALUE, input, end)?.[0].length ?? 0) : 0;
		const value = equals || gap ? leadingWord(input.slice(end + gap)) : undefined;
		end += gap + (value?.length ?? 0);
		given.push({ name, value: value?.word, end });
	}
	return given;
}

/** The known flags with which `text` ends, and where they begin. */
function flagsAtEnd(text: string, flags: Flags): { given: Given[]; start: number } {
	const dashes = /(?<=\s)(--|[–—])\S/g;
	for (let match = dashes.exec(text); match; match = dashes.exec(text)) {
		const run = flagsFrom(text, match.index, flags);
		const end = run.at(-1)?.end ?? dashes.lastIndex;
		const firstKnown = run.findLastIndex(({ name }) => !flagNamed(flags, name)) + 1;
		const start = run[firstKnown - 1]?.end ?? match.index;
		// In `npm test -- --go`, the flag is the other program's.
		const isOurs = end === text.length && firstKnown < run.length && !/\s--$/.test(text.slice(0, start).trimEnd());
		if (isOurs) return { given: run.slice(firstKnown), start };
		dashes.lastIndex = end;
	}
	return { given: [], start: text.length };
}

export function splitArguments(input: string, flags: Flags): { given: Given[]; text: string; isAllText: boolean } {
	const leading = flagsFrom(input, 0, flags);
	const rest = input.slice(leading.at(-1)?.end ?? 0).trim();
	if (LONE_DASHES.test(rest)) return { given: leading, text: rest.replace(LONE_DASHES, "").trim(), isAllText: true };
	const { given, start } = flagsAtEnd(rest, flags);
	return { given: [...leading, ...given], text: rest.slice(0, start).trim(), isAllText: false };
}

export function parseArguments<F extends Flags>(input: string, flags: F): { values: Values<F>; text: string } {
	const { given, text, isAllText } = splitArguments(input, flags);
	if (!isAllText) refuseStrayLimits(text, flags);
	const values = Object.fromEntries(given.map(({ name, value }) => [name, value ?? true]));
	for (const { name, value } of given) {
		const flag = flagNamed(flags, name);
		if (!flag) {
			const known = Object.keys(flags).map((each) => `--${each}`);
			throw new Error(`Unknown flag --${name}.${didYouMean(`--${name}`, known) || " --help lists the flags."}`);
		}
		if (flag.value && !value) throw new Error(`--${name} needs a value: ${flag.value}.`);
		if (!flag.value && value !== undefined) throw new Error(`--${name} takes no value.`);
		if (values[name] !== (value ?? true)) throw new Error(`--${name} is given twice. ${AS_TEXT}`);
		const clashes = (other: string): boolean =>
			flag.alone ? !flag.alone.includes(other) : !!flag.excludes?.includes(other);
		const other = Object.keys(values).find((each) => each !== name && clashes(each));
		if (other) throw new Error(`--${name} does not go with --${other}.`);
		if (flag.alone && text) throw new Error(`--${name} takes no text. ${AS_TEXT}`);
	}
	return { values: values as Values<F>, text };
}

function refuseStrayLimits(text: string, flags: Flags): void {
	const limits = Object.keys(flags).filter((name) => flags[name]?.isLimit);
	for (const [, typed, dashes, typedName = ""] of text.matchAll(FLAG_WITH_NUMBER)) {
		const meant = limits.find((name) => (dashes ? isOneSlipFrom(name, typedName) : name === typedName.toLowerCase()));
		if (!meant) continue;
		throw new Error(`${typed} would be taken as text. For a limit, put --${meant} first. ${AS_TEXT}`);
	}
}

/** The same but for one letter that is missing, extra, wrong or out of place. */
function isOneSlipFrom(name: string, typed: string): boolean {
	const formsOf = (word: string): string[] => [
		word,
		...[...word].map((_, at) => word.slice(0, at) + word.slice(at + 1)),
	];
	return formsOf(name).some((form) => formsOf(typed.toLowerCase()).includes(form));
}

/** The input that `parseArguments` turns into these. */
export function formatArguments(values: Record<string, string | boolean | undefined>, text = ""): string {
	const words = Object.entries(values).flatMap(([name, value]) => {
		if (!value) return [];
		return value === true ? `--${name}` : `--${name}=${quoteWord(value)}`;
	});
	return [...words, "--", text].join(" ");
}

/** Flags with the same help share a row, so that all of them fit a small screen. */
export function helpText(usage: string, flags: Flags): string {
	const rows = [...Map.groupBy(Object.entries(flags), ([, { help }]) => help)].map(([help, group]) => {
		const names = group.map(([name, { value }]) => (value ? `--${name} ${value}` : `--${name}`));
		return `${names.join(", ").padEnd(22)} ${help}`;
	});
	return [usage, ...rows].join("\n");
}
