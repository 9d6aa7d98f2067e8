/** What a handoff writes into its parent's log, so that it survives a crash, and reading it back. */
import { existsSync } from "node:fs";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { allOf, type Brief, type Message, type Stored } from "../../shared/stored.ts";

export { save } from "../../shared/stored.ts";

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
