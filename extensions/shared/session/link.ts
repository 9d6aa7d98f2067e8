/** Follows a stored link to a session, whose file may have moved since with its project or the sessions folder. */

import { closeSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve, win32 } from "node:path";
import {
	type ExtensionContext,
	getAgentDir,
	parseSessionEntries,
	type SessionHeader,
} from "@earendil-works/pi-coding-agent";
import type { SessionRef } from "./facts.ts";
import { arrivalOf } from "./stored.ts";

const HEADER_BYTES = 16_384;
/** pi names a file by its session's start and id. */
const ID_IN_NAME = /^\d{4}-[\dTZ-]+_(.+)\.jsonl$/;

/**
 * Where the session is now, or else the stored path. `holder` is the file of the session that stored the link. A file
 * beside it comes first, so that a copied folder does not lead back into the original.
 */
export function locate({ id, path }: { id?: string; path: string }, holder: string | undefined): string {
	// These also split the paths of other systems.
	const [name, folderName] = [win32.basename(path), win32.basename(win32.dirname(path))];
	const wanted = id ?? name.match(ID_IN_NAME)?.[1];
	if (!wanted) return path;
	const here = dirname(holder ?? path);
	const find = (paths: string[]): string | undefined => paths.find((each) => headerOf(each)?.id === wanted);
	return (
		find([join(here, name), join(dirname(here), folderName, name), path]) ??
		find(projectFolders().map((folder) => join(folder, name))) ??
		// It may have been renamed. Links with no id lead to drafts, which often have no file, and must stay cheap.
		find(id ? pathsIn(here) : []) ??
		path
	);
}

export function parentFile(manager: ExtensionContext["sessionManager"]): string | undefined {
	const path = manager.getHeader()?.parentSession;
	const isParent = (ref: SessionRef): boolean => ref.path === path;
	const id = arrivalOf(manager.getEntries())?.facts.lineage.find(isParent)?.id;
	return path && locate({ id, path }, manager.getSessionFile());
}

/** pi's usual session folders, one for each project. */
export function projectFolders(): string[] {
	return pathsIn(join(getAgentDir(), "sessions"));
}

/** A folder that cannot be read holds nothing. */
export function pathsIn(folder: string): string[] {
	try {
		return readdirSync(folder).map((name) => join(folder, name));
	} catch {
		return [];
	}
}

/** Nothing if the file is no session, or cannot be read. */
export function headerOf(path: string): SessionHeader | undefined {
	try {
		if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
		const [file, bytes] = [openSync(path, "r"), Buffer.alloc(HEADER_BYTES)];
		const start = bytes.toString("utf8", 0, readSync(file, bytes));
		closeSync(file);
		const [header] = parseSessionEntries(start.match(/\{.*/)?.[0] ?? "");
		return header?.type === "session" && typeof header.id === "string" ? header : undefined;
	} catch {
		return undefined;
	}
}

export function absolutePath(path: string, cwd: string): string {
	return resolve(cwd, path.replace(/^~(?=[/\\]|$)/, homedir));
}
