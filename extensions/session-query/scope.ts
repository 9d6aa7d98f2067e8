/** Which sessions a query covers, and their histories. A history is kept while its file is unchanged. */
import type { ImageContent } from "@earendil-works/pi-ai";
import { getLatestCompactionEntry } from "@earendil-works/pi-coding-agent";
import type { SessionRef } from "../shared/facts.ts";
import { tagOf } from "../shared/reference.ts";
import { damageNote, liveSession, readSession, stampOf } from "../shared/session-file.ts";
import { findSession } from "../shared/session-lookup.ts";
import { stepsOfEntries } from "../shared/steps.ts";
import { messageOf } from "../shared/text.ts";
import { type History, historyOf } from "./history.ts";
import { relativesOf } from "./relatives.ts";
import type { Call } from "./tool-shape.ts";

/** In characters of session text. A query takes in no further ancestor past this. */
const MOST_TEXT = 200_000_000;
/** The sessions of the latest query stay cached, and others up to this. */
const MOST_CACHED_TEXT = 64_000_000;

export interface Scope {
	/** Nearest first. */
	histories: History[];
	/** What could not be read. */
	notes: string[];
}

/** Least recently used first. */
const cache = new Map<string, { stamp: string; history: Promise<History>; size: number; ref?: SessionRef }>();

async function cached(key: string, stamp: string, build: () => Promise<History>): Promise<History> {
	const known = cache.get(key);
	const slot = known?.stamp === stamp ? known : { stamp, history: build(), size: 0 };
	cache.delete(key);
	cache.set(key, slot);
	slot.history.catch(() => cache.delete(key));
	const history = await slot.history;
	Object.assign(slot, { size: history.size, ref: history.ref });
	return history;
}

function evictAllBut(count: number): void {
	let total = [...cache.values()].reduce((sum, { size }) => sum + size, 0);
	for (const [key, { size }] of [...cache].slice(0, -count)) {
		if (total > MOST_CACHED_TEXT) cache.delete(key);
		total -= size;
	}
}

async function load({ unsaved, progress }: Call, { id, path }: SessionRef): Promise<History> {
	if (path) {
		return cached(path, await stampOf(path), async () => {
			progress.report(`Reading ${path}`);
			return historyOf(await readSession(path, progress.signal), progress);
		});
	}
	const session = unsaved.get(id);
	if (!session) throw new Error(`Session ${id} was not saved, and is no longer in memory.`);
	return cached(id, "ended", () => historyOf(session, progress));
}

/** The images of the entry at position `at`, from a session that `loadNamed` has loaded. */
export async function imagesOf(
	{ ctx, unsaved, progress }: Call,
	{ id, path }: SessionRef,
	at: number,
): Promise<ImageContent[]> {
	const { entries } = path ? await readSession(path, progress.signal) : (unsaved.get(id) ?? liveSession(ctx));
	return stepsOfEntries(entries).flatMap((step) => (step.at === at ? step.images : []));
}

/** The part of the current session that compaction has taken out of the agent's sight. */
function compactedHistory({ ctx, progress }: Call): Promise<History> | undefined {
	const compaction = getLatestCompactionEntry(ctx.sessionManager.getBranch());
	if (!compaction) return undefined;
	const session = liveSession(ctx);
	const end = session.entries.indexOf(compaction);
	// Every answer adds edits of its own, but only those of the compacted part change this history.
	const compacted = new Set(session.entries.slice(0, end).map(({ id }) => id));
	const edits = session.entries.filter(
		(entry) => entry.type === "context_edit" && compacted.has(entry.targetId),
	).length;
	return cached(`live ${session.ref.id}`, `${compaction.id} ${edits}`, () => historyOf(session, progress, end));
}

/** One session, which must be readable. */
export async function loadNamed(call: Call, name: string): Promise<History> {
	const { ctx, progress } = call;
	const live = liveSession(ctx);
	// A reference names its session by a tag, and may come from a file that lies outside pi's folders.
	const queried = [...cache.values()].flatMap(({ ref }) => ref ?? []).reverse();
	const near = [live.ref, ...relativesOf(live), ...queried].find((ref) => ref.id === name || tagOf(ref) === name);
	if (near === live.ref && !near.path) return historyOf(live, progress);
	const history = await load(call, near ?? { id: name, path: await findSession(ctx, name, progress.signal) });
	evictAllBut(1);
	return history;
}

/** The named session, or else this one's compacted history, and then every session that it came from. */
export async function loadScope(call: Call, name: string | undefined): Promise<Scope> {
	const { ctx, progress } = call;
	const first = await (name ? loadNamed(call, name) : compactedHistory(call));
	const histories = first ? [first] : [];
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
			const history = await load(call, ref);
			histories.push(history);
			queue.push(...history.relatives);
			size += history.size;
		} catch (error) {
			progress.signal?.throwIfAborted();
			notes.push(messageOf(error));
		}
	}
	if (histories.length === 0) {
		throw new Error(notes.join("\n") || "This session has no parent and no compacted history. Give a sessionPath.");
	}
	evictAllBut(histories.length);
	return { histories, notes: [...notes, ...histories.flatMap((history) => damageNote(history) ?? [])] };
}
