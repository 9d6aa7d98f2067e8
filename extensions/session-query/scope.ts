/** Which sessions a query covers, and their indexes. An index is kept while its file is unchanged. */
import { type ExtensionContext, getLatestCompactionEntry } from "@earendil-works/pi-coding-agent";
import type { SessionRef } from "../shared/facts.ts";
import { tagOf } from "../shared/reference.ts";
import { damageNote, liveSession, readSession, stampOf } from "../shared/session-file.ts";
import { findSession } from "../shared/session-lookup.ts";
import { messageOf } from "../shared/text.ts";
import { indexSession, type Progress, type SessionIndex } from "./passages.ts";
import { relativesOf } from "./relatives.ts";
import type { Unsaved } from "./unsaved.ts";

/** In characters of session text: a query takes in no further ancestor past this, and no more stays cached. */
const MOST_TEXT = 64_000_000;

export interface Scope {
	/** Nearest first. */
	indexes: SessionIndex[];
	/** What could not be read. */
	notes: string[];
}

/** Least recently used first. */
const cache = new Map<string, { stamp: string; index: Promise<SessionIndex>; size: number; ref?: SessionRef }>();

async function cached(key: string, stamp: string, build: () => Promise<SessionIndex>): Promise<SessionIndex> {
	const known = cache.get(key);
	const slot = known?.stamp === stamp ? known : { stamp, index: build(), size: 0 };
	cache.delete(key);
	cache.set(key, slot);
	slot.index.catch(() => cache.delete(key));
	const index = await slot.index;
	Object.assign(slot, { size: index.size, ref: index.ref });
	return index;
}

function evictAllBut(count: number): void {
	let total = [...cache.values()].reduce((sum, { size }) => sum + size, 0);
	for (const [key, { size }] of [...cache].slice(0, -count)) {
		if (total > MOST_TEXT) cache.delete(key);
		total -= size;
	}
}

async function load({ id, path }: SessionRef, unsaved: Unsaved, progress: Progress): Promise<SessionIndex> {
	if (path) {
		return cached(path, await stampOf(path), async () => {
			progress.report(`Reading ${path}`);
			return indexSession(await readSession(path, progress.signal), progress);
		});
	}
	const session = unsaved.get(id);
	if (!session) throw new Error(`Session ${id} was not saved, and is no longer in memory.`);
	return cached(id, "ended", () => indexSession(session, progress));
}

/** The part of the current session that compaction has taken out of the agent's sight. */
function compactedHistory(ctx: ExtensionContext, progress: Progress): Promise<SessionIndex> | undefined {
	const compaction = getLatestCompactionEntry(ctx.sessionManager.getBranch());
	if (!compaction) return undefined;
	const session = liveSession(ctx);
	const edits = session.entries.filter(({ type }) => type === "context_edit").length;
	const end = session.entries.indexOf(compaction);
	return cached(`live ${session.ref.id}`, `${compaction.id} ${edits}`, () => indexSession(session, progress, end));
}

/** One session, which must be readable. */
export async function loadNamed(
	ctx: ExtensionContext,
	name: string,
	unsaved: Unsaved,
	progress: Progress,
): Promise<SessionIndex> {
	const live = liveSession(ctx);
	// A reference names its session by a tag, and may come from a file that lies outside pi's folders.
	const queried = [...cache.values()].flatMap(({ ref }) => ref ?? []).reverse();
	const near = [live.ref, ...relativesOf(live), ...queried].find((ref) => ref.id === name || tagOf(ref) === name);
	if (near === live.ref && !near.path) return indexSession(live, progress);
	const index = await load(
		near ?? { id: name, path: await findSession(ctx, name, progress.signal) },
		unsaved,
		progress,
	);
	evictAllBut(1);
	return index;
}

/** The named session, or else this one's compacted history, and then every session that it came from. */
export async function loadScope(
	ctx: ExtensionContext,
	name: string | undefined,
	unsaved: Unsaved,
	progress: Progress,
): Promise<Scope> {
	const first = await (name ? loadNamed(ctx, name, unsaved, progress) : compactedHistory(ctx, progress));
	const indexes = first ? [first] : [];
	const notes: string[] = [];
	const queue = [...(name && first ? first.relatives : relativesOf(liveSession(ctx)))];
	const visited = new Set([ctx.sessionManager.getSessionFile(), first?.ref.path].filter(Boolean));
	let size = first?.size ?? 0;
	for (const ref of queue) {
		if (visited.has(ref.path ?? ref.id)) continue;
		visited.add(ref.path ?? ref.id);
		if (size > MOST_TEXT) {
			notes.push(
				`Too much history for one query: ${ref.path ?? ref.id} and earlier sessions need their own sessionPath.`,
			);
			break;
		}
		try {
			const index = await load(ref, unsaved, progress);
			indexes.push(index);
			queue.push(...index.relatives);
			size += index.size;
		} catch (error) {
			progress.signal?.throwIfAborted();
			notes.push(messageOf(error));
		}
	}
	if (indexes.length === 0) {
		throw new Error(notes.join("\n") || "This session has no parent and no compacted history. Give a sessionPath.");
	}
	evictAllBut(indexes.length);
	return { indexes, notes: [...notes, ...indexes.flatMap((index) => damageNote(index) ?? [])] };
}
