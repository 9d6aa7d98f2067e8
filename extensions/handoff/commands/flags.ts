/** A command's arguments: flags first, then text that is taken verbatim. A lone `--` ends the flags. */
import { parseArgs } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { didYouMean } from "../../shared/suggest.ts";

interface Flag {
	help: string;
	/** The placeholder of the flag's value, if it takes one. */
	value?: string;
	choices?: (ctx: ExtensionContext) => string[];
	/** The flag is a command of its own. It takes no text, and only the flags listed here. */
	alone?: string[];
}
export type Flags = Record<string, Flag>;
export type Values<F extends Flags> = { [K in keyof F]?: F[K] extends { value: string } ? string : boolean };

const LEADING_FLAG = /\s*(--[^\s=]+)(=\S*)?/y;
const VALUE = /\s+(?!--)(\S+)/y;

/** Splits off the leading flags without judging them. */
export function splitArguments(input: string, flags: Flags): { words: string[]; text: string } {
	const words: string[] = [];
	let at = 0;
	const take = (pattern: RegExp): RegExpExecArray | null => {
		pattern.lastIndex = at;
		const match = pattern.exec(input);
		if (match) at = pattern.lastIndex;
		return match;
	};
	for (let match = take(LEADING_FLAG); match; match = take(LEADING_FLAG)) {
		const [, flag = "", inline] = match;
		const value = inline === undefined && flags[flag.slice(2)]?.value ? take(VALUE)?.[1] : undefined;
		words.push(flag + (value === undefined ? (inline ?? "") : `=${value}`));
	}
	take(/\s*--(?=\s|$)/y);
	return { words, text: input.slice(at).trim() };
}

export function parseArguments<F extends Flags>(input: string, flags: F): { values: Values<F>; text: string } {
	const { words, text } = splitArguments(input, flags);
	const { values } = parseArgs({ args: words, strict: false });
	for (const word of words) {
		const name = word.slice(2).split("=")[0] ?? "";
		const flag = Object.hasOwn(flags, name) ? flags[name] : undefined;
		if (!flag) {
			const known = Object.keys(flags).map((each) => `--${each}`);
			throw new Error(`Unknown flag --${name}.${didYouMean(`--${name}`, known) || " --help lists the flags."}`);
		}
		const value = values[name];
		if (flag.value && (value === true || !value)) throw new Error(`--${name} needs a value: ${flag.value}.`);
		if (!flag.value && value !== true) throw new Error(`--${name} takes no value.`);
		const other = flag.alone && Object.keys(values).find((each) => each !== name && !flag.alone?.includes(each));
		if (other) throw new Error(`--${name} does not go with --${other}.`);
		if (flag.alone && text) throw new Error(`--${name} takes no text after it.`);
	}
	return { values: values as Values<F>, text };
}

export function helpText(usage: string, flags: Flags): string {
	const rows = Object.entries(flags).map(
		([name, { value, help }]) => `${`--${name} ${value ?? ""}`.padEnd(17)} ${help}`,
	);
	return [usage, ...rows].join("\n");
}
