/**
 * Reads a session without ever writing it, which `SessionManager.open` would do. Damaged lines are counted and
 * skipped, and the history on both sides of them is kept. A torn last line is only a write in progress.
 */

import { readFileSync, type Stats, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import {
	type ExtensionContext,
	migrateSessionEntries,
	type SessionEntry,
	type SessionHeader,
} from "@earendil-works/pi-coding-agent";
import { counted } from "../text/text.ts";
import type { SessionRef } from "./facts.ts";
import { pacer } from "./pacer.ts";

export const MAX_MEGABYTES = 200;
/** Waiting for so small a file takes longer than reading it, and a project has thousands. */
const SMALL_BYTES = 2 ** 20;
const BLANK_BYTES = [...Buffer.from(" \t\r\n")];

export interface Session {
	ref: SessionRef;
	header: SessionHeader;
	/** Every entry in file order, so that positions hold when the session grows or branches. */
	entries: SessionEntry[];
	leafId: string | undefined;
	damaged: number;
}

export function liveSession({ sessionManager: manager }: ExtensionContext): Session {
	const ref = { id: manager.getSessionId(), path: manager.getSessionFile(), name: manager.getSessionName() };
	const header = manager.getHeader() as SessionHeader;
	return { ref, header, entries: manager.getEntries(), leafId: manager.getLeafId() ?? undefined, damaged: 0 };
}

/** Checks that `path` can be read as a session. */
export function checkFile(path: string): Stats {
	const stats = statSync(path, { throwIfNoEntry: false });
	if (!stats) throw new Error(`Session file ${path} does not exist; it may have been moved or deleted.`);
	if (!stats.isFile()) throw new Error(`${path} is ${stats.isDirectory() ? "a folder, " : ""}not a session file.`);
	if (stats.size > MAX_MEGABYTES * 2 ** 20)
		throw new Error(`${path} is larger than the ${MAX_MEGABYTES} MB limit for session files.`);
	return stats;
}

export async function readSession(path: string, signal?: AbortSignal): Promise<Session> {
	const bytes = checkFile(path).size < SMALL_BYTES ? readFileSync(path) : await readFile(path, { signal });
	const pause = pacer(signal);
	const entries: SessionEntry[] = [];
	let header: SessionHeader | undefined;
	let damaged = 0;
	let endsTorn = false;
	for (const line of linesOf(bytes)) {
		for (const value of parseLine(line)) {
			if (isHeader(value)) header ??= value;
			else if (isEntry(value)) entries.push(value);
			else damaged++;
			endsTorn = value === undefined && !/\}\s*\n$/.test(line.slice(-80));
		}
		if (!header) break;
		await pause();
	}
	if (!header) throw new Error(`${path} is not a pi session: it does not start with a session header.`);
	migrateSessionEntries([header, ...entries]);
	const name = entries.findLast((entry) => entry.type === "session_info")?.name;
	return {
		ref: { id: header.id, path, name },
		header,
		entries,
		leafId: entries.at(-1)?.id,
		damaged: damaged - Number(endsTorn),
	};
}

/** The lines that are not blank, decoded one by one: as a single text, the file could take twice its size again. */
function* linesOf(bytes: Buffer): Generator<string> {
	for (let start = 0; start < bytes.length; start++) {
		if (BLANK_BYTES.includes(bytes[start] ?? 0)) continue;
		const end = bytes.indexOf("\n", start) + 1 || bytes.length;
		const line = bytes.toString("utf8", start, end);
		// A BOM can stand on a line of its own.
		if (line.trim()) yield line;
		start = end - 1;
	}
}

/** A write that was cut short leaves the next entry on the same line. Trimming also takes off a BOM. */
export function parseLine(text: string): unknown[] {
	const line = text.trim();
	const whole = parseJson(line);
	return whole === undefined
		? line.split(/(?<![[,:])(?=\{"type":"\w+",(?:"id"|"timestamp"|"customType"))/).map(parseJson)
		: [whole];
}

function parseJson(text: string): unknown {
	try {
		return JSON.parse(text);
	} catch {
		return undefined;
	}
}

/**
 * The entries from the root to `endId`. Where pi stops at a missing parent, this bridges to the line before. The walk
 * only moves backwards, so a cycle cannot trap it.
 */
export function branchOf({ entries, leafId }: Session, endId = leafId): SessionEntry[] {
	const positions = new Map(entries.map((entry, at) => [entry.id, at]));
	const branch: SessionEntry[] = [];
	let at = positions.get(endId ?? "") ?? -1;
	for (let entry = entries[at]; entry; entry = entries[at]) {
		branch.push(entry);
		if (entry.parentId === null) break;
		at = Math.min(positions.get(entry.parentId) ?? at, at - 1);
	}
	return branch.reverse();
}

export function damageNote({ ref, damaged }: Pick<Session, "ref" | "damaged">): string | undefined {
	return damaged > 0 ? `Skipped ${counted(damaged, "damaged line")} in ${ref.path}.` : undefined;
}

type Fields = Record<string, unknown>;

const isObject = (value: unknown): value is Fields => typeof value === "object" && value !== null;
const hasText = (value: Fields, ...keys: string[]): boolean => keys.every((key) => typeof value[key] === "string");

function isHeader(value: unknown): value is SessionHeader {
	return isObject(value) && value.type === "session" && hasText(value, "id");
}

/** The least that a line must hold for the rest of this package to rely on pi's types for it. */
export function isEntry(value: unknown): value is SessionEntry {
	if (!isObject(value)) return false;
	switch (value.type) {
		case "message":
			return isObject(value.message) && isMessage(value.message);
		case "custom_message":
			return isContent(value.content);
		case "context_edit":
			return !value.replacement || (isObject(value.replacement) && isContent(value.replacement.content));
		case "compaction":
		case "branch_summary":
			return hasText(value, "summary");
		case "session_info":
			return value.name === undefined || hasText(value, "name");
		default:
			// pi may add kinds of entry, but a message under another type would be lost unnoticed.
			return hasText(value, "type") && !isObject(value.message);
	}
}

function isMessage(message: Fields): boolean {
	if (message.role === "bashExecution") return hasText(message, "command", "output");
	if (message.role === "compactionSummary" || message.role === "branchSummary") return hasText(message, "summary");
	if (message.role === "toolResult" && !hasText(message, "toolName")) return false;
	return hasText(message, "role") && isContent(message.content ?? (message.role === "custom" ? undefined : ""));
}

function isContent(content: unknown): boolean {
	if (!Array.isArray(content)) return typeof content === "string";
	return content.every((block) => isObject(block) && (block.type !== "toolCall" || hasText(block, "name")));
}
