/** What a handoff writes into its parent's log, so that it survives a crash, and reading it back. */
import { existsSync } from "node:fs";
import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import { allOf, type Brief, FORMAT_VERSION, type Message, type Stored, type StoredType } from "../../shared/stored.ts";

export function save<T extends StoredType>(pi: ExtensionAPI, type: T, data: Omit<Stored<T>, "version">): void {
	pi.appendEntry(type, { version: FORMAT_VERSION, ...data });
}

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

/** pi first writes a session's file at its first message, so a successor exists once its draft was sent. */
export function successors(entries: SessionEntry[]): Stored<"handoff-link">[] {
	return allOf("handoff-link", entries).filter(({ path }) => existsSync(path));
}

export function unsentBrief(entries: SessionEntry[]): Brief | undefined {
	const brief = allOf("handoff-brief", entries).at(-1);
	return brief && !successors(entries).some(({ id }) => id === brief.id) ? brief : undefined;
}

/** An unsent brief that no conversation has followed. */
export function freshUnsentBrief(entries: SessionEntry[]): Brief | undefined {
	return unsentBrief(entries.slice(entries.findLastIndex((entry) => entry.type === "message") + 1));
}
