/** Which steps of another session an import covers. */

import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { branchOf, readSession, type Session } from "../../shared/session-file.ts";
import { locate } from "../../shared/session-link.ts";
import { type Step, stepsOfEntries } from "../../shared/steps.ts";
import { allOf, arrivalOf, IMPORT_MESSAGE } from "../../shared/stored.ts";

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
	const ancestors = arrivalOf(ctx.sessionManager.getEntries())?.facts.lineage ?? [];
	const known = new Set([ctx.sessionManager.getSessionId(), ...ancestors.map(({ id }) => id)]);
	const lineage = arrivalOf(source.entries)?.facts.lineage ?? [];
	const split = lineage.findIndex(({ id }) => known.has(id));
	if (split < 0 || known.has(source.ref.id)) return undefined;
	// An import that has been compacted away no longer counts.
	const earlier = allOf(IMPORT_MESSAGE, ctx.sessionManager.buildContextEntries());
	const ends = earlier.flatMap((each) => (each.source?.id === source.ref.id && each.upTo) || []);
	const imported = branch.findLastIndex(({ id }) => ends.includes(id));
	if (imported >= 0) return stepsOfEntries(branch).filter(({ at }) => at > imported);

	const branches = [branch];
	for (const { id, path = "" } of lineage.slice(0, split)) {
		const between = await readSession(locate({ id, path }, source.ref.path), signal).catch(() =>
			signal.throwIfAborted(),
		);
		if (!between) return undefined;
		branches.unshift(branchOf(between));
	}
	return branches.flatMap((entries, hop) =>
		stepsOfEntries(entries).filter((step) => {
			if (step.kind !== "summary") return true;
			// The first notes were written here. Later ones tell of the side task.
			return step.source !== "record" && (step.source !== "notes" || hop > 0);
		}),
	);
}
