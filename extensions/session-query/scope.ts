/** Which sessions a query covers, and their histories. A history is kept while its file is unchanged. */

import type { ImageContent } from "@earendil-works/pi-ai";
import { getLatestCompactionEntry } from "@earendil-works/pi-coding-agent";
import type { SessionRef } from "../shared/session/facts.ts";
import { checkFile, damageNote, liveSession, readSession } from "../shared/session/file.ts";
import { locate } from "../shared/session/link.ts";
import { findSession, projectSessions } from "../shared/session/lookup.ts";
import { pacer } from "../shared/session/pacer.ts";
import { tagOf } from "../shared/session/reference.ts";
import { stepsOfEntries } from "../shared/session/steps.ts";
import { counted, messageOf, sum } from "../shared/text/text.ts";
import { type History, historyOf, relativesOf } from "./history.ts";
import type { Lookup, Query } from "./tool.ts";
import { unsaved } from "./unsaved.ts";

/** In characters of session text. A query takes in no further session past this. */
const MOST_TEXT = 200_000_000;
/** The sessions of the latest query stay cached, and others up to this. */
const MOST_CACHED_TEXT = 64_000_000;

/** Least recently used first. */
const cache = new Map<string, { stamp: string; history: History }>();

async function cached(key: string, stamp: string, build: () => Promise<History>): Promise<History> {
	const known = cache.get(key);
	const history = known?.stamp === stamp ? known.history : await build();
	cache.delete(key);
	cache.set(key, { stamp, history });
	return history;
}

function evictAllBut(count: number): void {
	let total = sum([...cache.values()].map(({ history }) => history.size));
	for (const [key, { history }] of [...cache].slice(0, -count)) {
		if (total > MOST_CACHED_TEXT) cache.delete(key);
		total -= history.size;
	}
}

/** `holder` is the file that stored the link. A link that came with no id has its path in that place. */
function located({ id, path }: SessionRef, holder: string | undefined): SessionRef {
	return { id, path: path && locate({ id: id === path ? undefined : id, path }, holder) };
}

async function load(lookup: Lookup, { id, path }: SessionRef): Promise<History> {
	if (path) {
		const { size, mtimeMs } = checkFile(path);
		return cached(path, `${size} ${mtimeMs}`, async () => historyOf(await readSession(path, lookup.signal), lookup));
	}
	const session = unsaved.get(id);
	if (!session) throw new Error(`Session ${id} was not saved, and is no longer in memory.`);
	return cached(id, "ended", () => historyOf(session, lookup));
}

/** The part of the current session that a compaction or a handoff in place has taken out of the agent's sight. */
function compactedHistory(lookup: Lookup): Promise<History> | undefined {
	const compaction = getLatestCompactionEntry(lookup.ctx.sessionManager.getBranch());
	if (!compaction) return undefined;
	const session = liveSession(lookup.ctx);
	const end = session.entries.indexOf(compaction);
	// Pruners add edits all the time, but only those of the compacted part change this history.
	const compacted = new Set(session.entries.slice(0, end).map(({ id }) => id));
	const edits = session.entries.filter((entry) => entry.type === "context_edit" && compacted.has(entry.targetId));
	return cached(`live ${session.ref.id}`, `${compaction.id} ${edits.length}`, () => historyOf(session, lookup, end));
}

async function loadNamed(lookup: Lookup, name: string): Promise<History> {
	const live = liveSession(lookup.ctx);
	const isMeant = (ref: SessionRef): boolean => ref.id === name || tagOf(ref) === name;
	if (isMeant(live.ref)) return historyOf(live, lookup);
	const relative = relativesOf(live).find((ref) => isMeant(ref) || ref.path === name);
	// A reference names its session by a tag, and may come from a file that lies outside pi's folders.
	const queried = [...cache.values()].map(({ history }) => history.ref).findLast(isMeant);
	const known = relative ? located(relative, live.ref.path) : queried;
	const history = await load(lookup, known ?? { id: name, path: await findSession(lookup.ctx, name, lookup.signal) });
	evictAllBut(1);
	return history;
}

/** The history that holds entry `at` of the session `tag`. `name` may say where that session is. */
export async function loadReferenced(lookup: Lookup, tag: string, at: number, name?: string): Promise<History> {
	const isLive = tag === tagOf({ id: lookup.ctx.sessionManager.getSessionId() });
	const likely = await (isLive ? compactedHistory(lookup) : name && loadNamed(lookup, name));
	const holdsIt = likely && tagOf(likely.ref) === tag && likely.items.some((item) => item.at === at);
	return holdsIt ? likely : loadNamed(lookup, tag);
}

/** The images of the entry at position `at`. */
export async function imagesOf({ ctx, signal }: Lookup, { id, path }: SessionRef, at: number): Promise<ImageContent[]> {
	const isOnDisk = path && id !== ctx.sessionManager.getSessionId();
	const { entries } = isOnDisk ? await readSession(path, signal) : (unsaved.get(id) ?? liveSession(ctx));
	return stepsOfEntries(entries).flatMap((step) => (step.at === at ? step.images : []));
}

/**
 * The named session, or else this one's compacted history; every session that it came from; and then, if they are
 * wanted, the project's others from the newest on. `histories` are oldest first, and `problems` say what they lack.
 */
export async function loadScope(
	lookup: Lookup,
	{ sessionPath, scope }: Query,
): Promise<{ histories: History[]; problems: string[] }> {
	const { ctx, signal, report } = lookup;
	const named = sessionPath ? await loadNamed(lookup, sessionPath) : undefined;
	const first = named ?? (await compactedHistory(lookup));
	const histories = first ? [first] : [];
	const problems: string[] = [];
	const live = liveSession(ctx);
	const keyOf = ({ id, path = id }: SessionRef): string => path;
	const seen = new Set([live.ref, first?.ref ?? live.ref].map(keyOf));
	const links = new Set<string>();
	const isNew = (ref: SessionRef, among = seen): boolean => !among.has(keyOf(ref)) && Boolean(among.add(keyOf(ref)));
	// Every session of a chain links to all before it, and each link is followed once.
	const follow = ({ ref, relatives }: Pick<History, "ref" | "relatives">): SessionRef[] =>
		relatives.filter((link) => isNew(link, links)).map((link) => located(link, ref.path));
	const relatives = follow(named ?? { ref: live.ref, relatives: relativesOf(live) });
	const unread: SessionRef[] = [];
	const pause = pacer(signal, () => report(`Read ${counted(histories.length, "session")}`));
	let size = first?.size ?? 0;

	async function take(ref: SessionRef): Promise<History | undefined> {
		if (!isNew(ref)) return undefined;
		if (size > MOST_TEXT) return void unread.push(ref);
		await pause();
		const history = await load(lookup, ref).catch((error: unknown) => void problems.push(messageOf(error)));
		signal?.throwIfAborted();
		if (history) histories.push(history);
		size += history?.size ?? 0;
		return history;
	}

	for (const ref of relatives) {
		const history = await take(ref);
		if (history) relatives.push(...follow(history));
	}
	for (const ref of scope === "project" ? await projectSessions(ctx, signal) : []) await take(ref);
	if (histories.length === 0) {
		const noParent = 'This session has no parent and no compacted history. Give a sessionPath, or scope "project".';
		throw new Error(problems.join("\n") || (scope === "project" ? "This project has no other session." : noParent));
	}
	evictAllBut(histories.length);
	const [next] = unread;
	const tooMuch = `Too much history for one query: ${next?.path ?? next?.id} and all older sessions (${unread.length} or more) were not searched. Each needs its own sessionPath.`;
	if (next) problems.unshift(tooMuch);
	problems.push(...histories.flatMap((history) => damageNote(history) ?? []));
	return { histories: histories.reverse().sort((a, b) => a.started.localeCompare(b.started)), problems };
}
