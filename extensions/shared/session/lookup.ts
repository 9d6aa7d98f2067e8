/** Finds a session file from a path, an id, a part of an id or a name: in this project first, then in all. */
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { type ExtensionContext, getAgentDir, SessionManager } from "@earendil-works/pi-coding-agent";
import { maskAndStripEscapes } from "../text/mask.ts";
import { didYouMean } from "../text/suggest.ts";
import { oneLine } from "../text/text.ts";
import { isEntry, MAX_MEGABYTES, parseLine } from "./file.ts";
import { absolutePath, headerOf, locate, pathsIn, projectFolders } from "./link.ts";
import { pacer } from "./pacer.ts";

const SHORTEST_ID_PART = 4;
const MOST_LISTED = 10;
/** In a message's text the quotes would be escaped. */
const NAME_ENTRY = '"session_info"';

interface Listed {
	id: string;
	path: string;
	cwd: string;
	name: string | undefined;
	modified: number;
}

/** The session folder, if the user chose one. It then holds the sessions of every project. */
export function customSessionDir({ sessionManager }: ExtensionContext): string | undefined {
	const folder = sessionManager.getSessionDir();
	return folder && dirname(folder) !== join(getAgentDir(), "sessions") ? folder : undefined;
}

/** Newest first. pi's folder for a project also holds its sessions from before a move, and those of `/a-b` beside `/a/b`. */
export async function projectSessions(ctx: ExtensionContext, signal?: AbortSignal): Promise<Listed[]> {
	const folder = ctx.sessionManager.getSessionDir() || SessionManager.create(ctx.cwd).getSessionDir();
	const sessions = await listSessions(pathsIn(folder), signal, false);
	const isOurs = ({ cwd }: Listed): boolean => cwd === ctx.cwd || !(customSessionDir(ctx) || existsSync(cwd));
	return sessions.filter(isOurs).sort((a, b) => b.modified - a.modified);
}

export async function findSession(ctx: ExtensionContext, wanted: string, signal?: AbortSignal): Promise<string> {
	// A model or the editor may put "@" before a path.
	const path = absolutePath(wanted.replace(/^@/, ""), ctx.cwd);
	if (/^([/\\~]|\.\.?[/\\]|[a-z]:[/\\])|\.jsonl$/i.test(wanted))
		return existsSync(path) ? path : locate({ path }, ctx.sessionManager.getSessionFile());
	const folder = ctx.sessionManager.getSessionDir();
	const isOwn = ({ cwd }: Listed): boolean => cwd === ctx.cwd;
	// pi ends a file's name with the session's id.
	const likely = pathsIn(folder).filter((each) => each.endsWith(`_${wanted}.jsonl`));
	const byFileName = matchIn(await listSessions(likely, signal), wanted);
	if (byFileName) return byFileName;
	const near = await listSessions(pathsIn(folder), signal);
	const own = matchIn(near.filter(isOwn), wanted);
	if (own) return own;
	const others = customSessionDir(ctx) ? [] : projectFolders().filter((other) => other !== folder);
	const all = [...near, ...(await listSessions(others.flatMap(pathsIn), signal))];
	// Without a session folder of its own, this project's sessions are only now among them.
	const match = matchIn(all.filter(isOwn), wanted) ?? matchIn(all, wanted);
	if (match) return match;
	if (existsSync(path)) return path;
	const names = all.flatMap(({ name }) => (name ? maskAndStripEscapes(name) : []));
	throw new Error(`No session has the id or name "${wanted}".${didYouMean(wanted, names)}`);
}

/** The path of the one session that is meant. */
function matchIn(sessions: Listed[], wanted: string): string | undefined {
	const byId = sessions.filter(({ id }) => id === wanted).slice(0, 1);
	const byName = sessions.filter(({ name }) => name?.toLowerCase() === wanted.toLowerCase());
	const byPart = sessions.filter(
		({ id }) => wanted.length >= SHORTEST_ID_PART && (id.startsWith(wanted) || id.endsWith(wanted)),
	);
	const matches = [byId, byName].find((each) => each.length > 0) ?? byPart;
	if (matches.length <= 1) return matches[0]?.path;
	const list = matches
		.slice(0, MOST_LISTED)
		.map(({ id, name = "", path }) => `${id}  ${oneLine(maskAndStripEscapes(name), 15)}  ${path}`);
	throw new Error(`"${wanted}" is ambiguous: ${matches.length} sessions match. Give an id:\n${list.join("\n")}`);
}

/**
 * pi's own listing parses each line of each file, which takes many seconds among thousands of sessions, and it skips a
 * file with a BOM. This parses only a file's header and its last name, which can stand anywhere and so takes far longer.
 */
async function listSessions(paths: string[], signal?: AbortSignal, withNames = true): Promise<Listed[]> {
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
