/** Reads the shape of a shell command line, and never what it is for or whether it went well. */

import { maskAndStripEscapes } from "../../../shared/mask.ts";
import { type Call, EXIT_LINE } from "../../../shared/steps.ts";
import { clip } from "../../../shared/text.ts";

const STORED_TOKENS = 120;
/** What follows in a longer line is data. */
const LONGEST_LINE = 4000;
const SUBCOMMAND = /^[a-z][\w:-]*$/i;
const MOST_NAMING_WORDS = 3;
const HERE_DOCUMENT = /<<-?\s*['"]?(\w+)['"]?([^\n]*)\n[\s\S]*?(?:\n\s*\1\b|$)/g;
const COMMENT = /^[ \t]*#.*/gm;
/** The shell's own words, which start no program. */
const BUILT_IN = /^(?:cd|echo|export|set|for|while|do|done|if|then|else|fi|true)$/;
const WORD_OR_OPERATOR = /(?:"[^"]*"|'[^']*'|\d?>&\d|[^\s;&|()"'])+|&&|\|\||[;&|\n]/g;

export function commandOf({ args }: Call): string | undefined {
	return [args.command, args.cmd].find((value) => typeof value === "string");
}

/** The words of each command that starts a pipeline. */
export function commandsIn(line: string): string[][] {
	const commands: string[][] = [[]];
	let isFilter = false;
	for (const word of line
		.slice(0, LONGEST_LINE)
		.replace(HERE_DOCUMENT, "$2")
		.replace(COMMENT, "")
		.match(WORD_OR_OPERATOR) ?? []) {
		if (/^[;&|\n]/.test(word)) {
			isFilter = word === "|";
			commands.push([]);
		} else if (!isFilter) commands.at(-1)?.push(word);
	}
	return commands.filter((words) => words.length > 0);
}

/**
 * What makes two commands the same habit is the program with its subcommands, as in `npm run check`. Without any, as in
 * `grep`, it takes all the arguments too. Filters that the output went through do not count.
 */
export function habitsIn(line: string): { name: string; hasSubcommand: boolean }[] {
	const habits = commandsIn(line)
		.filter(([program = ""]) => !BUILT_IN.test(program))
		.map((words) => {
			const start = words.slice(0, MOST_NAMING_WORDS);
			const end = start.findIndex((word, at) => at > 0 && !SUBCOMMAND.test(word));
			const named = end < 0 ? start : start.slice(0, end);
			return { name: (named.length > 1 ? named : words).join(" "), hasSubcommand: named.length > 1 };
		});
	return [...new Map(habits.map((habit) => [habit.name, habit])).values()];
}

/** A command as it is carried to later hops. */
export function storedForm(call: Call): string {
	return clip(maskAndStripEscapes(commandOf(call) ?? "").trim(), STORED_TOKENS);
}

export function foldersEntered(call: Call): string[] {
	const entered = commandsIn(commandOf(call) ?? "").map(([program, first, second]) => {
		if (program === "git" && first === "-C") return second;
		return program === "cd" ? first : undefined;
	});
	return [call.args.cwd, ...entered]
		.filter((folder) => typeof folder === "string")
		.map((folder) => folder.replace(/["']/g, ""));
}

/** What pi recorded of how a call ended. Empty if it reported no error and no exit code. */
export function endingOf({ exitCode, outcome }: Call): string {
	if (exitCode !== undefined) return `exit ${exitCode}`;
	return { ok: "", error: "error", unfinished: "no result" }[outcome];
}

/** Without the line that `endingOf` repeats. */
export function outputOf({ text, exitCode }: Call): string {
	return (exitCode ? text.replace(EXIT_LINE, "") : text).trimEnd();
}

/** A path, or the `cd` that a command starts with, relative to the project's folder, where every command starts. */
export function fromProject(subject: string, cwd: string): string {
	const prefixes = { [`cd ${cwd} && `]: "", [`cd ${cwd}/`]: "cd ", [`${cwd}/`]: "./" };
	const [prefix = "", short = ""] = Object.entries(prefixes).find(([start]) => cwd && subject.startsWith(start)) ?? [];
	return short + subject.slice(prefix.length);
}
