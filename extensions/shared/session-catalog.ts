/**
 * The id and name of every session in some folders. pi's own listing parses each line of each file, which takes many
 * seconds among thousands of sessions, and it skips a file with a BOM. This parses a file's header and its last name.
 */

import { readFileSync, statSync } from "node:fs";
import { isEntry, isHeader } from "./entry-shape.ts";
import { pacer } from "./pacer.ts";
import { MAX_MEGABYTES, parseLine } from "./session-file.ts";
import { startOf } from "./session-link.ts";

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
		const session = await describe(path, withNames).catch(() => undefined);
		if (session) sessions.push(session);
	}
	return sessions;
}

/** Synchronous reads are several times quicker. */
async function describe(path: string, withName: boolean): Promise<Listed | undefined> {
	const stats = statSync(path);
	if (!stats.isFile()) return undefined;
	const bytes = withName && stats.size <= MAX_MEGABYTES * 2 ** 20 ? readFileSync(path) : startOf(path);
	const [header] = valuesAround(bytes, bytes.indexOf("{"));
	return isHeader(header)
		? { id: header.id, path, cwd: header.cwd, name: nameIn(bytes), modified: stats.mtimeMs }
		: undefined;
}

function nameIn(bytes: Buffer): string | undefined {
	for (let at = bytes.lastIndexOf(NAME_ENTRY); at > 0; at = bytes.lastIndexOf(NAME_ENTRY, at - 1)) {
		const entry = valuesAround(bytes, at)
			.filter(isEntry)
			.findLast((each) => each.type === "session_info");
		if (entry) return entry.name?.trim();
	}
	return undefined;
}

/** What the line at position `at` holds. */
function valuesAround(bytes: Buffer, at: number): unknown[] {
	const end = bytes.indexOf("\n", at);
	return parseLine(bytes.toString("utf8", bytes.lastIndexOf("\n", at) + 1, end < 0 ? bytes.length : end));
}
