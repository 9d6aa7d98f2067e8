/** Imported notes, kept under the agent directory: one private file for each source and instruction. */
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";
import { Value } from "typebox/value";
import { fullText, type Step } from "../../shared/session/steps.ts";
import { tell } from "../../shared/tell.ts";
import { readText, replaceFile } from "../support/files.ts";

const VERSION = 1;
const MOST_FILES = 50;

/** The notes cover the source's first `steps` steps, whose text has the hash `digest`. */
const Cached = Type.Object({
	version: Type.Literal(VERSION),
	steps: Type.Integer({ minimum: 0 }),
	digest: Type.String(),
	notes: Type.String({ minLength: 1 }),
});

function digestOf(texts: string[]): string {
	const hash = texts.reduce((all, text) => all.update(`${text}\0`), createHash("sha256"));
	return hash.digest("hex").slice(0, 16);
}

const folder = (): string => join(getAgentDir(), "handoff-cache");
const files = (): string[] => (existsSync(folder()) ? readdirSync(folder()).map((name) => join(folder(), name)) : []);

export function cachePath(sessionId: string, instruction: string[]): string {
	return join(folder(), `${digestOf([sessionId])}-${digestOf(instruction)}.json`);
}

/** The notes on the first of these steps, if there are any. */
export function readCache(ctx: ExtensionContext, path: string, steps: Step[]): Static<typeof Cached> | undefined {
	if (!existsSync(path)) return undefined;
	try {
		const cached: unknown = JSON.parse(readText(path));
		Value.Assert(Cached, cached);
		// The source may have been branched or edited, not just continued.
		return cached.digest === digestOf(steps.slice(0, cached.steps).map(fullText)) ? cached : undefined;
	} catch {
		tell(ctx, `The cache file ${path} is damaged; its notes will be written again.`, "warning");
		return undefined;
	}
}

export function writeCache(path: string, steps: Step[], notes: string): void {
	const cached = { version: VERSION, steps: steps.length, digest: digestOf(steps.map(fullText)), notes };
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
