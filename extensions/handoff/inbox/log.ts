/** Held input in a session's log, by which it survives a crash, and entries for a session that has shut down. */

import { randomUUID } from "node:crypto";
import { appendFileSync, readFileSync, statSync, utimesSync } from "node:fs";
import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { parentFile } from "../../shared/session/link.ts";
import { allOf, FORMAT_VERSION, type Message, type Stored, type StoredType } from "../../shared/session/stored.ts";
import { waitingArrival } from "../brief/journal.ts";

export function heldFor(id: string, entries: SessionEntry[]): Message[] {
	return allOf("handoff-held", entries).flatMap((held) => (held.id === id ? held.message : []));
}

/** Handoffs that held input and then died before they had a brief. */
export function interruptedIds(entries: SessionEntry[]): string[] {
	const settled = new Set(
		[...allOf("handoff-brief", entries), ...allOf("handoff-returned", entries)].map(({ id }) => id),
	);
	return [...new Set(allOf("handoff-held", entries).map(({ id }) => id))].filter((id) => !settled.has(id));
}

/** Adds an entry after the last one of a session that has shut down. pi's own way would parse the whole file. */
export function saveInClosedSession<T extends StoredType>(
	path: string | undefined,
	customType: T,
	data: Omit<Stored<T>, "version">,
): void {
	if (!path) return;
	try {
		const [log, { atime, mtime }] = [readFileSync(path), statSync(path)];
		const last = JSON.parse(log.toString("utf8", log.lastIndexOf("\n", -2) + 1));
		const place = { id: randomUUID().slice(0, 8), parentId: last.id, timestamp: new Date().toISOString() };
		const entry = { type: "custom", customType, data: { version: FORMAT_VERSION, ...data }, ...place };
		appendFileSync(path, `${log.at(-1) === 0x0a ? "" : "\n"}${JSON.stringify(entry)}\n`);
		// `pi --continue` opens the file that changed last.
		utimesSync(path, atime, mtime);
	} catch {
		// The successor has all that it needs, and an error in a switch would end the terminal UI.
	}
}

/** While a draft waits, the session that was left for it is told what becomes of it. */
export function saveInParent<T extends StoredType>(
	ctx: ExtensionContext,
	type: T,
	data: Omit<Stored<T>, "version">,
): void {
	const arrival = waitingArrival(ctx);
	if (arrival && !arrival.isHere && !arrival.isSide) saveInClosedSession(parentFile(ctx.sessionManager), type, data);
}
