/** Templates are Markdown files that tell the writer what the notes should hold. The nearest one of a name wins. */
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { CONFIG_DIR_NAME, type ExtensionContext, getAgentDir, stripFrontmatter } from "@earendil-works/pi-coding-agent";
import { maskAndStripEscapes } from "../../../shared/mask.ts";
import { didYouMean } from "../../../shared/suggest.ts";

const MAX_KILOBYTES = 16;
const BUILT_IN = fileURLToPath(new URL("templates", import.meta.url));

function projectFolders(folder: string): string[] {
	const above = dirname(folder);
	return [join(folder, CONFIG_DIR_NAME, "handoff"), ...(above === folder ? [] : projectFolders(above))];
}

/** Each template's file, by name. */
export function findTemplates(ctx: ExtensionContext): Map<string, string> {
	const folders = [
		...(ctx.isProjectTrusted() ? projectFolders(ctx.cwd) : []),
		join(getAgentDir(), "handoff"),
		BUILT_IN,
	];
	const files = folders
		.filter((folder) => existsSync(folder) && statSync(folder).isDirectory())
		.reverse()
		.flatMap((folder) => readdirSync(folder).map((file) => [file, join(folder, file)] as const));
	return new Map(files.filter(([file]) => file.endsWith(".md")).map(([file, path]) => [file.slice(0, -3), path]));
}

export function loadTemplate(ctx: ExtensionContext, name: string): string {
	const templates = findTemplates(ctx);
	const path = templates.get(name);
	const names = [...templates.keys()].sort();
	if (!path)
		throw new Error(`Unknown template "${name}".${didYouMean(name, names) || ` There are: ${names.join(", ")}.`}`);
	if (statSync(path).size > MAX_KILOBYTES * 1024)
		throw new Error(`Template ${path} is larger than ${MAX_KILOBYTES} KB.`);
	const text = stripFrontmatter(maskAndStripEscapes(new TextDecoder().decode(readFileSync(path)))).trim();
	if (!text) throw new Error(`Template ${path} is empty.`);
	return text;
}
