/** Which steps of another session an import covers. */

import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { branchOf, readSession, type Session } from "../../shared/session/file.ts";
import { locate } from "../../shared/session/link.ts";
import { type Step, stepsOfEntries } from "../../shared/session/steps.ts";
import { allOf, IMPORT_MESSAGE, type Import, openingOf } from "../../shared/session/stored.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { oneLine } from "../../shared/text/text.ts";
import { firstRequestIn, hopsFrom } from "../brief/family.ts";

const RESULT_TOKENS = 150;

/** A side task's result is in the session that it last handed off to. Any other session is taken as it is named. */
export async function readLatestHop(ctx: ExtensionContext, path: string, signal: AbortSignal): Promise<Session> {
	const named = await readSession(path, signal);
	const opening = openingOf(named.entries);
	const isSideTask = (opening?.isSide || opening?.sharesCheckout) && !ownLine(ctx).has(named.ref.id);
	const latest = isSideTask ? hopsFrom(path).at(-1) : undefined;
	return latest && latest !== path ? readSession(latest, signal) : named;
}

/**
 * If `source` stems from this session or from one of its ancestors, the steps since then or since its last import,
 * without the briefs that repeat what this session knows. Nothing for an unrelated source, or if a session in between
 * cannot be read. `branch` is the source's own.
 */
export async function stepsSinceSplit(
	ctx: ExtensionContext,
	source: Session,
	branch: SessionEntry[],
	signal: AbortSignal,
): Promise<Step[] | undefined> {
	const known = ownLine(ctx);
	const lineage = openingOf(source.entries)?.facts.lineage ?? [];
	const split = lineage.findIndex(({ id }) => known.has(id));
	if (split < 0 || known.has(source.ref.id)) return undefined;
	const hops = [{ id: source.ref.id, branch }];
	for (const { id, path = "" } of lineage.slice(0, split)) {
		const between = await readSession(locate({ id, path }, source.ref.path), signal).catch(() =>
			signal.throwIfAborted(),
		);
		if (!between) return undefined;
		hops.unshift({ id, branch: branchOf(between) });
	}

	// An import that has been compacted away no longer counts.
	const earlier = allOf(IMPORT_MESSAGE, ctx.sessionManager.buildContextEntries());
	const ends = new Set(earlier.map(({ source, upTo }) => `${source?.id} ${upTo}`));
	const imported = hops.map(({ id, branch }) => branch.findLastIndex((entry) => ends.has(`${id} ${entry.id}`)));
	const first = imported.findLastIndex((at) => at >= 0);
	return hops.flatMap(({ branch }, hop) =>
		stepsOfEntries(branch).filter((step) => {
			if (hop < first || step.at <= (imported[hop] ?? -1)) return false;
			if (step.kind !== "summary") return true;
			// The first notes were written here. Later ones tell of the side task.
			return step.source !== "record" && (step.source !== "notes" || hop > 0);
		}),
	);
}

/** What an import's card shows. */
export function describeSource({ entries }: Session, steps: Step[]): Pick<Import, "title" | "result"> {
	const reply = steps.findLast((step) => step.kind === "agent" && step.isClosing)?.text;
	return { title: firstRequestIn(entries), result: reply && oneLine(maskAndStripEscapes(reply), RESULT_TOKENS) };
}

/** The ids of this session and its ancestors. */
function ownLine({ sessionManager }: ExtensionContext): Set<string> {
	const ancestors = openingOf(sessionManager.getEntries())?.facts.lineage ?? [];
	return new Set([sessionManager.getSessionId(), ...ancestors.map(({ id }) => id)]);
}
