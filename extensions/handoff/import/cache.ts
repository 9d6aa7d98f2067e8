/** Imported notes, kept under the agent directory: one private file for each source and instruction. */
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";
import { Value } from "typebox/value";
import { readText, replaceFile } from "../support/files.ts";

export const CACHE_VERSION = 1;
const MOST_FILES = 50;

/** The notes cover the source's first `steps` steps, whose text has the hash `digest`. */
const Cached = Type.Object({
	version: Type.Literal(CACHE_VERSION),
	steps: Type.Integer({ minimum: 0 }),
	digest: Type.String(),
	notes: Type.String({ minLength: 1 }),
});
export type Cached = Static<typeof Cached>;

export function digestOf(texts: string[]): string {
	return texts
		.reduce((hash, text) => hash.update(`${text}\0`), createHash("sha256"))
		.digest("hex")
		.slice(0, 16);
}

const folder = (): string => join(getAgentDir(), "handoff-cache");
const files = (): string[] => (existsSync(folder()) ? readdirSync(folder()).map((name) => join(folder(), name)) : []);

export function cachePath(sessionId: string, instruction: string[]): string {
	return join(folder(), `${digestOf([sessionId])}-${digestOf(instruction)}.json`);
}

/** Throws if the file is damaged. */
export function readCache(path: string): Cached | undefined {
	if (!existsSync(path)) return undefined;
	const data: unknown = JSON.parse(readText(path));
	Value.Assert(Cached, data);
	return data;
}

export function writeCache(path: string, cached: Cached): void {
	mkdirSync(folder(), { recursive: true, mode: 0o700 });
	replaceFile(path, JSON.stringify(cached), 0o600);
	const byAge = files().sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
	for (const old of byAge.slice(MOST_FILES)) rmSync(old, { force: true });
}

/** Returns the number of files removed. */
export function cleanCache(sessionId: string | undefined): number {
	const prefix = join(folder(), sessionId === undefined ? "" : digestOf([sessionId]));
	const doomed = files().filter((path) => path.startsWith(prefix));
	for (const path of doomed) rmSync(path, { force: true });
	return doomed.length;
}
