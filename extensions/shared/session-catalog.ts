/**
 * The id and name of every session in some folders. pi's own listing parses each line of each file, which takes many
 * seconds among thousands of sessions, and it skips a file with a BOM. This parses a file's header and its last name.
 */
import { readFileSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { isEntry, isHeader } from "./entry-shape.ts";
import { parseLine, stampOf } from "./session-file.ts";

/** In a message's text the quotes would be escaped. */
const NAME_ENTRY = '"session_info"';

export interface Listed {
	id: string;
	path: string;
	cwd: string;
	name: string | undefined;
}

/** The paths of what is in `folder`. A folder that cannot be read holds nothing. */
export async function pathsIn(folder: string): Promise<string[]> {
	return (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
}

/** Files that cannot be read as sessions are left out. */
export async function listSessions(paths: string[], signal?: AbortSignal): Promise<Listed[]> {
	const sessions: Listed[] = [];
	for (const path of paths.filter((each) => each.endsWith(".jsonl"))) {
		signal?.throwIfAborted();
		const session = await describe(path).catch(() => undefined);
		if (session) sessions.push(session);
	}
	return sessions;
}

async function describe(path: string): Promise<Listed | undefined> {
	await stampOf(path);
	// Several times quicker than the asynchronous read. The terminal draws between files.
	const bytes = readFileSync(path);
	const [header] = valuesAround(bytes, bytes.indexOf("{"));
	return isHeader(header) ? { id: header.id, path, cwd: header.cwd, name: nameIn(bytes) } : undefined;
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
