/** Reads back what handoffs wrote into a session's log, by which they survive a crash. */

import { existsSync, readFileSync } from "node:fs";
import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { locate } from "../../shared/session/link.ts";
import { type Arrival, allOf, type Brief, dataOf, type Link, RECORD_MESSAGE } from "../../shared/session/stored.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { oneLine } from "../../shared/text/text.ts";

interface SuccessorEntry {
	/** The handoff's. */
	id: string;
	name: string;
	/** Absent for the unsent brief, which is resumed and not opened. */
	path?: string;
	isSide: boolean;
	isSent: boolean;
}
/** How much of a goal goes into a name. */
export const GOAL_TOKENS = 25;
/** The start of a line that pi wrote for a user message. */
const USER_MESSAGE_LINE = /^\{"type":"message",[^{\n]*\{"role":"user"/m;

/** The successors of the session in `file` that have a file, oldest first. pi writes one at the first message. */
export function linksOf(entries: SessionEntry[], file: string | undefined): Link[] {
	return allOf("handoff-link", entries)
		.map((link) => ({ ...link, path: locate({ path: link.path }, file) }))
		.filter(({ path }) => existsSync(path));
}

/** A file alone does not say so: a side session has one from the start, and an extension's message makes one. */
export function wasSent({ path }: Link): boolean {
	return USER_MESSAGE_LINE.test(readFileSync(path, "latin1"));
}

/** The last brief, unless its draft was sent. */
export function unsentBrief(entries: SessionEntry[], file: string | undefined): Brief | undefined {
	const brief = allOf("handoff-brief", entries).at(-1);
	// The successor's file may have been deleted since.
	if (!brief || allOf("handoff-sent", entries).some(({ id }) => id === brief.id)) return undefined;
	return linksOf(entries, file).some((link) => link.id === brief.id && wasSent(link)) ? undefined : brief;
}

/** An unsent brief that no conversation has followed. */
export function freshUnsentBrief({ sessionManager }: ExtensionContext): Brief | undefined {
	return unsentBrief(sinceConversation(sessionManager.getBranch()), sessionManager.getSessionFile());
}

export function isUpToDate({ id }: Brief, branch: SessionEntry[]): boolean {
	return sinceConversation(branch).some((entry) => dataOf("handoff-brief", entry)?.id === id);
}

/** A writer's turn is no conversation, since its reply is withdrawn. */
function sinceConversation(branch: SessionEntry[]): SessionEntry[] {
	const withdrawn = new Set<string>();
	const last = branch.findLastIndex((entry) => {
		if (entry.type === "context_edit" && !entry.replacement) withdrawn.add(entry.targetId);
		return entry.type === "message" && entry.message.role !== "system" && !withdrawn.has(entry.id);
	});
	return branch.slice(last + 1);
}

export function hasConversation({ sessionManager }: ExtensionContext): boolean {
	return sessionManager.getEntries().some((entry) => isBy("user", entry) || isBy("assistant", entry));
}

function isBy(role: string, entry: SessionEntry): boolean {
	return entry.type === "message" && entry.message.role === role;
}

/** The latest arrival, unless an entry that `isLater` has followed it or `/tree` has left it. */
function arrivalBefore(ctx: ExtensionContext, isLater: (entry: SessionEntry) => boolean): Arrival | undefined {
	const last = ctx.sessionManager.getEntries().findLast((entry) => isLater(entry) || dataOf(RECORD_MESSAGE, entry));
	const arrival = last && dataOf(RECORD_MESSAGE, last);
	return arrival?.isHere && !ctx.sessionManager.getBranch().some((entry) => entry === last) ? undefined : arrival;
}

/** What the latest handoff brought, as long as its draft has not been sent. */
export function waitingArrival(ctx: ExtensionContext): Arrival | undefined {
	const arrival = arrivalBefore(ctx, (entry) => isBy("user", entry));
	return arrival?.isSent ? undefined : arrival;
}

/** The agent has not answered or done anything since a handoff brought it here. */
export function isFreshSuccessor(ctx: ExtensionContext): boolean {
	const isReply = (entry: SessionEntry): boolean => {
		const message = entry.type === "message" ? entry.message : undefined;
		if (message?.role !== "assistant" || !message.content?.length) return false;
		return message.stopReason !== "error" && message.stopReason !== "aborted";
	};
	return arrivalBefore(ctx, isReply) !== undefined;
}

/** Release 0.1.0 stored no name. */
export function nameOfSuccessor({ name, goal }: Pick<Brief, "name" | "goal">): string {
	return name ?? oneLine(maskAndStripEscapes(goal), GOAL_TOKENS);
}

/** Where `--next` can go, oldest first. A draft that a later one replaced is not among them. */
export function successorsOf(entries: SessionEntry[], file: string | undefined): SuccessorEntry[] {
	const names = new Map(allOf("handoff-brief", entries).map((brief) => [brief.id, nameOfSuccessor(brief)]));
	const saved = linksOf(entries, file)
		.map((link) => ({ isSide: false, ...link, name: link.name ?? names.get(link.id) ?? "", isSent: wasSent(link) }))
		.filter(({ isSide, isSent }) => isSide || isSent);
	const unsent = unsentBrief(entries, file);
	return unsent ? [...saved, { id: unsent.id, name: nameOfSuccessor(unsent), isSide: false, isSent: false }] : saved;
}

export function describeSuccessor({ name, isSide, isSent }: SuccessorEntry): string {
	const marks = [isSide && "side session", !isSent && "draft not sent"].filter(Boolean);
	return marks.length > 0 ? `${name} (${marks.join(", ")})` : name;
}
