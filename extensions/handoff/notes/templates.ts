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
import type { Form } from "../../shared/model/reply.ts";
import { warnOnce } from "../../shared/tell.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { didYouMean } from "../../shared/text/suggest.ts";
import { messageOf } from "../../shared/text/text.ts";
import { readDocument } from "../support/files.ts";
import { userTrusts } from "../support/trust.ts";

const MAX_KILOBYTES = 16;
const BUILT_IN = fileURLToPath(new URL("templates", import.meta.url));

/** Enough for a word in any script, or a path. */
const TOKENS_PER_WORD = 4;
/** For the line of picks, and for a writer that overshoots a small limit. */
const SPARE_TOKENS = 800;
/** For a template that states no limit. */
const ASSUMED_WORDS = 800;
/** Without headings to go by, a single line that is shorter than this is a remark and not notes. */
const LEAST_LINE = 160;

const HEADINGS = /^#+ +(.+)/gm;
/** Thinking that a server left in the text. A chat template may have opened the element itself. */
const THINKING = /^\s*<([\w:]+)>[\s\S]*?<\/\1>|^[\s\S]*?^<\/think>$/m;
/** How a tool call that was written as text, or thinking that never ended, begins a line. */
const MARKUP = /^\s*(<\S|\[?\{|\[[A-Z_]+\])/m;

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

/** What a template says about the form of the notes, by which a weak writer's other replies are told from them. */
export function formOf(template: string): Form {
	const limits = [...template.matchAll(/(\d[\d,]*) words/g)].map(([, count = ""]) => Number(count.replaceAll(",", "")));
	const titles = [...template.matchAll(HEADINGS)].map(([, title = ""]) => title.trim().toLowerCase());
	// A writer may translate the headings, or set them in bold, or leave out their marks.
	const isHeading = (line: string): boolean =>
		/^(#+ |\*\*.+\*\*:?\s*$)/.test(line) || titles.some((title) => line.toLowerCase().startsWith(title));
	return {
		mostTokens: (limits.length > 0 ? limits.reduce((a, b) => a + b) : ASSUMED_WORDS) * TOKENS_PER_WORD + SPARE_TOKENS,
		extract(reply) {
			const thinking = THINKING.exec(reply);
			const text = reply.slice(thinking?.index === 0 ? thinking[0].length : 0).trim();
			const lines = text.split("\n");
			const start = titles.length > 0 ? lines.findIndex(isHeading) : 0;
			const isRemark = start < 0 || (titles.length === 0 && lines.length === 1 && text.length < LEAST_LINE);
			const opening = titles.length > 0 ? lines.slice(0, start) : lines.slice(0, 3);
			return isRemark || MARKUP.test(opening.join("\n")) ? undefined : text;
		},
	};
}
