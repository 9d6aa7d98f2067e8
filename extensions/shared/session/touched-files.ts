/** The files that a successful tool call changed or read. Changes made through the shell are not recorded. */
import { existsSync } from "node:fs";
import { isAbsolute, relative } from "node:path";
import { absolutePath } from "./link.ts";
import { type Call, callsOf, type Step } from "./steps.ts";

const CHANGING_TOOL =
	/(^|[_-]|^multi|^notebook)(edit|write|patch|replace|insert)($|[_-])|^(create|delete|move)_?file$/i;
/** Some read tools take these after the path. */
const LINE_RANGES = /:\d[\d,+-]*$/;
const PATCH_HEADER = /^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |§)(.+)$/gm;

/** Every string in the arguments, at any depth, with its key. */
function textFields(args: unknown, fields: [key: string, text: string][] = []): typeof fields {
	for (const [key, value] of typeof args === "object" && args !== null ? Object.entries(args) : []) {
		if (typeof value === "string") fields.push([key, value]);
		else textFields(value, fields);
	}
	return fields;
}

function pathsIn(args: unknown): string[] {
	return textFields(args).flatMap(([key, text]) => {
		if (/^(file_?)?path$|^file$/i.test(key)) return [text];
		return /^(input|patch)/.test(key) ? Array.from(text.matchAll(PATCH_HEADER), (match) => match[1] ?? "") : [];
	});
}

export function changedBy(call: Call): string[] {
	return call.outcome === "ok" && CHANGING_TOOL.test(call.name) ? pathsIn(call.args) : [];
}

export function readBy(call: Call): string[] {
	const paths = call.outcome === "ok" && /^read(_?file)?$/i.test(call.name) ? pathsIn(call.args) : [];
	return paths.map((path) => path.replace(LINE_RANGES, ""));
}

/** Newest first. */
export function changedFilesOf(steps: Step[]): string[] {
	return [...new Set(callsOf(steps).flatMap(changedBy).reverse())];
}

/** A folder with several files is named once, which about halves a long list. */
export function groupedByFolder(paths: string[]): string[] {
	const folders = Map.groupBy(paths, (path) => path.replace(/[^/\\]*$/, ""));
	return [...folders].flatMap(([folder, files]) =>
		files.length > 1 ? `${folder || "./"}: ${files.map((path) => path.slice(folder.length)).join(", ")}` : files,
	);
}

/** Relative to the project if it lies inside. A path from another system, or a URL, stays as it is. */
export function projectPath(path: string, cwd: string): string {
	if (!cwd || (/^\w+:[/\\]/.test(path) && !isAbsolute(path))) return path;
	// Older versions of pi dropped a leading `@`, but in `@types/` it is part of the name.
	const readings = [path, path.replace(/^@/, "")].map((each) => absolutePath(each, cwd));
	const absolute = (path.startsWith("@") && readings.find(existsSync)) || absolutePath(path, cwd);
	const inner = relative(cwd, absolute);
	return /^\.\.([/\\]|$)/.test(inner) || isAbsolute(inner) ? absolute : inner;
}
