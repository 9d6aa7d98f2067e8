/**
 * Which pi runs a folder's relay, and in which session. It is one small file for each folder, so that finding a relay
 * takes no look at any session. A file that is damaged counts as none, since the sessions hold the relay itself.
 */

import { createHash } from "node:crypto";
import { existsSync, realpathSync, statSync } from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";
import { Value } from "typebox/value";
import { readText, replaceFile, withLock } from "../../shared/files.ts";
import { locate } from "../../shared/session-link.ts";

const VERSION = 1;

const Registration = Type.Object({
	version: Type.Literal(VERSION),
	/** The relay's latest session, then that one's parent: a successor has no file until its first message. */
	sessions: Type.Array(Type.String()),
	/** The process that runs it. */
	pid: Type.Optional(Type.Integer({ minimum: 1 })),
	/** A pi that started in the folder has told the user that it is not running. */
	wasMentioned: Type.Optional(Type.Boolean()),
	wasDiscarded: Type.Optional(Type.Boolean()),
});
export type Registration = Static<typeof Registration>;

function fileFor(cwd: string): string {
	const name = createHash("sha256").update(realpathSync(cwd)).digest("hex").slice(0, 16);
	return join(getAgentDir(), "handoff-relays", `${name}.json`);
}

export function readRegistration(cwd: string): Registration | undefined {
	try {
		return Value.Parse(Registration, JSON.parse(readText(fileFor(cwd))));
	} catch {
		return undefined;
	}
}

/** The process id of another pi that is running the folder's relay. */
export function otherOwner(cwd: string): number | undefined {
	const pid = readRegistration(cwd)?.pid;
	if (!pid || pid === process.pid) return undefined;
	// After a restart of the machine, the number is somebody else's.
	if (statSync(fileFor(cwd)).mtimeMs < Date.now() - uptime() * 1000) return undefined;
	try {
		// Signal 0 sends nothing, and only tells whether the process exists.
		process.kill(pid, 0);
		return pid;
	} catch {
		return undefined;
	}
}

/** The latest session of a relay that can be resumed. */
export function sessionToResume(cwd: string): string | undefined {
	const registration = readRegistration(cwd);
	return registration?.wasDiscarded
		? undefined
		: registration?.sessions.map((path) => locate({ path }, undefined)).find((path) => existsSync(path));
}

/** Changes the registration, unless another pi owns it. Resolves to that pi's process id, if so. */
export function register(cwd: string, changes: Partial<Registration>): Promise<number | undefined> {
	const path = fileFor(cwd);
	return withLock(path, () => {
		const owner = otherOwner(cwd);
		const changed = { sessions: [], ...readRegistration(cwd), ...changes, version: VERSION };
		if (!owner) replaceFile(path, JSON.stringify(changed), 0o600);
		return owner;
	});
}
