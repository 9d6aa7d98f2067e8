/** Templates are Markdown files that tell the writer what the notes should hold. The nearest one of a name wins. */
import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import {
	CONFIG_DIR_NAME,
	type ExtensionAPI,
	type ExtensionContext,
	getAgentDir,
	parseFrontmatter,
} from "@earendil-works/pi-coding-agent";
import { warnOnce } from "../../shared/tell.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { didYouMean } from "../../shared/text/suggest.ts";
import { messageOf } from "../../shared/text/text.ts";
import { readDocument } from "../support/files.ts";
import { userTrusts } from "../support/trust.ts";

const MAX_KILOBYTES = 16;
const BUILT_IN = fileURLToPath(new URL("templates", import.meta.url));

function foldersFrom(folder: string): string[] {
	const above = dirname(folder);
	return [folder, ...(above === folder ? [] : foldersFrom(above))];
}

function templatesIn(folder: string): [name: string, path: string][] {
	if (!existsSync(folder) || !statSync(folder).isDirectory()) return [];
	const files = readdirSync(folder).filter((file) => file.endsWith(".md"));
	return files.map((file) => [file.slice(0, -".md".length), join(folder, file)]);
}

/** Those that every project has: the user's own and the built-in ones. Each one's file, by name. */
export function commonTemplates(): Map<string, string> {
	return new Map([...templatesIn(BUILT_IN), ...templatesIn(join(getAgentDir(), "handoff"))]);
}

export function findTemplates(pi: ExtensionAPI, ctx: ExtensionContext): Map<string, string> {
	const ofProjects = foldersFrom(ctx.cwd)
		.reverse()
		.flatMap((project) => {
			const folder = join(project, CONFIG_DIR_NAME, "handoff");
			const templates = templatesIn(folder);
			if (templates.length === 0 || userTrusts(pi, ctx, project)) return templates;
			warnOnce(ctx, `The templates in ${folder} are not used until you trust ${project}; /trust does that.`);
			return [];
		});
	return new Map([...commonTemplates(), ...ofProjects]);
}

export function loadTemplate(pi: ExtensionAPI, ctx: ExtensionContext, name: string): string {
	const templates = findTemplates(pi, ctx);
	const path = templates.get(name);
	if (!path) {
		const names = [...templates.keys()].sort();
		throw new Error(`Unknown template "${name}".${didYouMean(name, names) || ` There are: ${names.join(", ")}.`}`);
	}
	const text = readDocument(path, MAX_KILOBYTES);
	try {
		const { frontmatter, body } = parseFrontmatter(text);
		// Prose between two rules is valid YAML too, and would be dropped.
		if (frontmatter.constructor !== Object) throw new Error('it must be "name: value" lines');
		if (!body) throw new Error("nothing follows it");
		return maskAndStripEscapes(body);
	} catch (error) {
		throw new Error(`${path} has bad front matter: ${messageOf(error).replace(/:?\n.*/s, "")}.`);
	}
}
