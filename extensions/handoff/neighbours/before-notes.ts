/**
 * To other extensions the turn for the notes is the user's next prompt, and some then drop a plan that was ready.
 * A successor gets their state as it stood before that turn.
 */
import { isDeepStrictEqual } from "node:util";
import type { CustomEntry, ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import { allOf, save } from "../../shared/session/stored.ts";
import type { Participant, Phase } from "../core/request.ts";

/** The mark is saved, so that it also holds for a handoff that is resumed or started over. */
export function markNotesEffects(pi: ExtensionAPI): Participant {
	let lastPhase: Phase | undefined;
	let firstEntry = 0;
	return {
		onProgress({ phase }, ctx) {
			if (phase === "writing" && lastPhase !== phase) firstEntry = ctx.sessionManager.getEntries().length;
			lastPhase = phase;
		},
		beforeDelivery({ writer }, ctx) {
			const ids = writer === "agent" ? effectsIn(ctx.sessionManager.getEntries().slice(firstEntry)) : [];
			if (ids.length > 0) save(pi, "handoff-notes-effects", { ids });
			return undefined;
		},
	};
}

/** What was saved while a reply was on its way has another cause, such as a command that the user typed. */
function effectsIn(entries: SessionEntry[]): string[] {
	let effects: CustomEntry[] = [];
	for (const entry of entries) {
		if (isOthersState(entry)) effects.push(entry);
		if (entry.type !== "message" || entry.message.role !== "assistant") continue;
		effects = effects.filter(({ timestamp }) => Date.parse(timestamp) <= entry.message.timestamp);
	}
	return effects.map(({ id }) => id);
}

/** Other extensions' entries. Once the user has gone on in this session, what the notes caused is part of its state. */
export function stateBeforeNotes(branch: SessionEntry[]): CustomEntry[] {
	const lastPrompt = branch.findLastIndex((entry) => entry.type === "message" && entry.message.role === "user");
	const effects = new Set(allOf("handoff-notes-effects", branch.slice(lastPrompt + 1)).flatMap(({ ids }) => ids));
	const latest = new Map<string, CustomEntry>();
	return branch.filter(isOthersState).filter((entry) => {
		const previous = latest.get(entry.customType);
		latest.set(entry.customType, entry);
		// Many extensions save their state once more when the session shuts down.
		if (previous && effects.has(previous.id) && isDeepStrictEqual(previous.data, entry.data)) effects.add(entry.id);
		return !effects.has(entry.id);
	});
}

function isOthersState(entry: SessionEntry): entry is CustomEntry {
	return entry.type === "custom" && !entry.customType.startsWith("handoff-");
}
