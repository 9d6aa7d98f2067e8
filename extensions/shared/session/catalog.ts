/**
 * The id and name of every session in some folders. pi's own listing parses each line of each file, which takes many
 * seconds among thousands of sessions, and it skips a file with a BOM. This parses a file's header and its last name.
 */

import { readFileSync, statSync } from "node:fs";
import { isEntry } from "./entry-shape.ts";
import { MAX_MEGABYTES, parseLine } from "./file.ts";
import { headerOf } from "./link.ts";
import { pacer } from "./pacer.ts";

/** In a message's text the quotes would be escaped. */
const NAME_ENTRY = '"session_info"';

export interface Listed {
	id: string;
	path: string;
	cwd: string;
	name: string | undefined;
	modified: number;
}

/** Files that cannot be read as sessions are left out. A name can stand anywhere in a file, so names take far longer. */
export async function listSessions(paths: string[], signal?: AbortSignal, withNames = true): Promise<Listed[]> {
	const sessions: Listed[] = [];
	const pause = pacer(signal);
	for (const path of paths.filter((each) => each.endsWith(".jsonl"))) {
		await pause();
		signal?.throwIfAborted();
		const header = headerOf(path);
		const stats = header && statSync(path, { throwIfNoEntry: false });
		if (!header || !stats) continue;
		const name = withNames && stats.size <= MAX_MEGABYTES * 2 ** 20 ? nameIn(readFileSync(path)) : undefined;
		sessions.push({ id: header.id, path, cwd: header.cwd, name, modified: stats.mtimeMs });
	}
	return sessions;
}

function nameIn(bytes: Buffer): string | undefined {
	for (let at = bytes.lastIndexOf(NAME_ENTRY); at > 0; at = bytes.lastIndexOf(NAME_ENTRY, at - 1)) {
		const line = bytes.toString("utf8", bytes.lastIndexOf("\n", at) + 1, bytes.indexOf("\n", at) + 1 || bytes.length);
		const entry = parseLine(line)
			.filter(isEntry)
			.findLast((each) => each.type === "session_info");
		if (entry) return entry.name?.trim();
	}
	return undefined;
}
