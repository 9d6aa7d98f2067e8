/** Finds a session file from a path, an id, a part of an id or a name: in this project first, then in all. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { type ExtensionContext, getAgentDir, type SessionInfo, SessionManager } from "@earendil-works/pi-coding-agent";
import { maskAndStripEscapes } from "./mask.ts";
import { didYouMean } from "./suggest.ts";
import { oneLine } from "./text.ts";

type Loader = (onProgress?: Parameters<typeof SessionManager.list>[2], signal?: AbortSignal) => Promise<SessionInfo[]>;

/** The two scopes of pi's own picker. A custom session folder holds the sessions of every project. */
export function sessionLoaders({ cwd, sessionManager }: ExtensionContext): [project: Loader, all: Loader] {
	const folder = sessionManager.getSessionDir() || undefined;
	const isCustom = folder !== undefined && dirname(folder) !== join(getAgentDir(), "sessions");
	return [
		(onProgress, signal) => SessionManager.list(cwd, folder, onProgress, signal),
		(onProgress, signal) => SessionManager.listAll(isCustom ? folder : undefined, onProgress, signal),
	];
}

export function titleOf(session: SessionInfo): string {
	return oneLine(maskAndStripEscapes(session.name ?? session.firstMessage), 15);
}

export function absolutePath(path: string, cwd: string): string {
	return resolve(cwd, path.replace(/^@/, "").replace(/^~(?=[/\\]|$)/, homedir));
}

export async function findSession(ctx: ExtensionContext, wanted: string, signal?: AbortSignal): Promise<string> {
	const path = absolutePath(wanted, ctx.cwd);
	if (/^([/\\~]|\.\.?[/\\]|[a-z]:[/\\])|\.jsonl$/i.test(wanted)) return path;
	const byId = SessionManager.findById(ctx.cwd, wanted, ctx.sessionManager.getSessionDir() || undefined);
	if (byId) return byId;
	const seen: SessionInfo[] = [];
	for (const load of sessionLoaders(ctx)) {
		const sessions = await load(undefined, signal);
		const named = sessions.filter(({ name }) => name?.toLowerCase() === wanted.toLowerCase());
		const byPart = sessions.filter(({ id }) => wanted.length >= 4 && (id.startsWith(wanted) || id.endsWith(wanted)));
		const [match, ...others] = named.length > 0 ? named : byPart;
		if (match && others.length === 0) return match.path;
		if (match) {
			const list = [match, ...others].slice(0, 10).map((each) => `${each.id}  ${titleOf(each)}  ${each.path}`);
			throw new Error(`"${wanted}" is ambiguous: ${others.length + 1} sessions match. Give an id:\n${list.join("\n")}`);
		}
		seen.push(...sessions);
	}
	if (existsSync(path)) return path;
	const names = seen.flatMap(({ name }) => (name ? maskAndStripEscapes(name) : []));
	throw new Error(`No session has the id or name "${wanted}".${didYouMean(wanted, names)}`);
}
