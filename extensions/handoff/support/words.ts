/** Words and paths as they get into the editor: typed, quoted, completed with `@`, or dragged in from a file manager. */
import { existsSync } from "node:fs";
import { resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { absolutePath } from "../../shared/session/link.ts";
import { sum } from "../../shared/text/text.ts";

/** A quoted part, an escaped character or a plain one. A quote that follows a letter is an apostrophe. */
const PART = /(?<![\p{L}\d])(?:"([^"]*)"|'([^']*)'|“([^“”]*)”)|\\([^\p{L}\d./_-])|(\S)/guy;

/** The word with which `text` starts, without its quotes and escapes, and its length as it was typed. */
export function leadingWord(text: string): { word: string; length: number } {
	// On Windows a backslash escapes nothing, and a slash does as well between folders.
	const parts = [...text.replaceAll(sep, "/").matchAll(PART)];
	return {
		word: parts.flatMap(([, ...readings]) => readings).join(""),
		length: sum(parts.map(([typed]) => typed.length)),
	};
}

/** What to type to get `word` from `leadingWord`. */
export function quoteWord(word: string): string {
	return /[\s"'“\\]/.test(word) ? `"${word.replaceAll('"', `"'"'"`)}"` : word;
}

/** The absolute path that a word stands for. A leading `@` is the editor's, unless a name such as `@types` has it. */
export function typedPath(word: string, cwd: string): string {
	if (word.startsWith("file:///")) return fileURLToPath(word);
	const isName = existsSync(resolve(cwd, word.replace(/[/\\].*/s, "")));
	return absolutePath(isName ? word : word.replace(/^@/, ""), cwd);
}
