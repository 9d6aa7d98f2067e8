/** A relay's state and spending, read from the session log. Each session of a relay has an entry of its own. */
import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { dataOf, type Relay } from "../../shared/stored.ts";
import { dollars } from "../../shared/text.ts";
import { successors } from "../brief/journal.ts";

/** The session's relay, running or not, with `spent` brought up to date. */
export function latestRelay(ctx: ExtensionContext): { relay: Relay; entryId: string; movedTo?: string } | undefined {
	const entries = ctx.sessionManager.getEntries();
	const at = entries.findLastIndex((entry) => dataOf("handoff-relay", entry));
	const [entry, ...since] = at < 0 ? [] : entries.slice(at);
	const relay = entry && dataOf("handoff-relay", entry);
	if (!entry || !relay) return undefined;
	const spent = since.reduce((sum, each) => sum + costOf(each), relay.spent);
	return {
		relay: { ...relay, spent },
		entryId: entry.id,
		movedTo: relay.ended ? undefined : successors(since).at(-1)?.path,
	};
}

export function activeRelay(ctx: ExtensionContext): Relay | undefined {
	const latest = latestRelay(ctx);
	return latest?.relay.ended || latest?.movedTo ? undefined : latest?.relay;
}

/** Replies, tool results, compactions and side calls all carry their usage under the same name. */
function costOf(entry: SessionEntry): number {
	const holder = entry.type === "message" ? entry.message : entry;
	return ("usage" in holder && holder.usage?.cost.total) || 0;
}

export function spentShare({ spent, maxCost }: Relay): number {
	return maxCost === undefined ? 0 : spent / maxCost;
}

export function describeRelay({ step, maxSteps, spent, maxCost }: Relay): string {
	return `${step} of ${maxSteps} handoffs, ${dollars(spent)}${maxCost === undefined ? "" : ` of ${dollars(maxCost)}`} spent`;
}
