/**
 * Which pi runs a folder's relay, and in which session. It is one small file for each folder, so that finding a relay
 * takes no look at any session. A file that is damaged counts as none, since the sessions hold the relay itself.
 */

import { createHash } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";
import { Value } from "typebox/value";
import { locate } from "../../shared/session/link.ts";
import { readText, replaceFile, withLock } from "../support/files.ts";
import { startOf } from "../support/other-pis.ts";

const VERSION = 1;

const Registration = Type.Object({
	version: Type.Literal(VERSION),
	/** The relay's latest session, then that one's parent: a successor has no file until its first message. */
	sessions: Type.Array(Type.String()),
	/** The process that runs it, and when that started. */
	pid: Type.Optional(Type.Integer({ minimum: 1 })),
	started: Type.Optional(Type.String()),
	/** The user has been told that it is not running, or that its agent has finished. */
	wasMentioned: Type.Optional(Type.Boolean()),
	wasDiscarded: Type.Optional(Type.Boolean()),
});
type Registration = Static<typeof Registration>;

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
	const { pid, started } = readRegistration(cwd) ?? {};
	return pid && pid !== process.pid && started && started === startOf(pid) ? pid : undefined;
}

export function busyMessage(owner: number): string {
	return `Another pi (process ${owner}) runs a relay in this folder. End that one first, or use another checkout.`;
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
