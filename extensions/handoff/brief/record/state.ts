/** The files that tool calls changed and read. */
import { existsSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import type { Facts } from "../../../shared/facts.ts";
import { absolutePath } from "../../../shared/session-lookup.ts";
import { firstPaths } from "./cuts.ts";
import { type Offer, type Section, WORTH } from "./section.ts";

/** Shares of the budget for a list: what it can count on, and what it may take if there is room. */
const SHARE = { changed: 0.08, allChanged: 0.2, other: 0.03 };
/** More than a record could show. */
const MOST_LISTED = 2000;

export const files: Section = {
	title: "Files, newest first",
	cap: 0.3,
	offers({ facts: { modified, read, dropped }, missing, budget }) {
		function list(place: number, label: string, paths: string[], rest: number, worth: number, share: number): Offer[] {
			const cut = (text: string, limit: number): string => firstPaths(text, limit, rest);
			return paths.length > 0 ? [{ place, label, worth, text: paths.join("\n"), most: budget * share, cut }] : [];
		}
		const { present = [], gone = [] } = Object.groupBy(modified, (path) => (missing.has(path) ? "gone" : "present"));
		const changed = (worth: number, share: number): Offer[] => [
			...list(0, "changed", present, dropped.modified, worth, share),
			...list(1, "changed, not on disk now", gone, present.length > 0 ? 0 : dropped.modified, worth - 1, share),
		];
		return [
			...changed(WORTH.state, SHARE.changed),
			...changed(WORTH.words, SHARE.allChanged),
			...list(2, "only read", read, dropped.read, WORTH.recent, SHARE.other),
		];
	},
};

export function missingFiles({ modified }: Facts, cwd: string): Set<string> {
	return new Set(modified.slice(0, MOST_LISTED).filter((path) => !existsSync(resolve(cwd, path))));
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
