/** A relay's state and spending, read from the session log. Each session of a relay has an entry of its own. */
import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { dataOf, type Relay } from "../../shared/session/stored.ts";
import { dollars } from "../../shared/text/text.ts";
import { linksOf, wasSent } from "../brief/journal.ts";

export const RELAY_DESCRIPTION = "Let agents hand a task on by themselves, within limits";
/** No session starts past this share of a relay's cost limit. */
export const LAST_CALL = 0.95;

export interface LoggedRelay {
	relay: Relay;
	entryId: string;
	/** The successor in which it went on. */
	movedTo?: string;
}

/** The session's relay, running or not, with `spent` brought up to date. */
export function latestRelay(ctx: ExtensionContext): LoggedRelay | undefined {
	const entries = ctx.sessionManager.getEntries();
	const at = entries.findLastIndex((entry) => dataOf("handoff-relay", entry));
	const [entry, ...since] = at < 0 ? [] : entries.slice(at);
	const relay = entry && dataOf("handoff-relay", entry);
	if (!entry || !relay) return undefined;
	const spent = since.reduce((sum, each) => sum + costOf(each), relay.spent);
	const successor = relay.ended
		? undefined
		: linksOf(since, ctx.sessionManager.getSessionFile()).findLast((link) => !link.isSide && wasSent(link));
	return { relay: { ...relay, spent }, entryId: entry.id, movedTo: successor?.path };
}

/** The last thing that the agent did was to finish a reply. */
export function hasAnswered(ctx: ExtensionContext): boolean {
	const last = ctx.sessionManager.getBranch().findLast((entry) => entry.type === "message")?.message;
	return last?.role === "assistant" && last.stopReason === "stop";
}

/** Replies, tool results, compactions and side calls all carry their usage under the same name. */
function costOf(entry: SessionEntry): number {
	const holder = entry.type === "message" ? entry.message : entry;
	return ("usage" in holder && holder.usage?.cost.total) || 0;
}

export function spentShare({ spent, maxCost }: Relay): number {
	return maxCost === undefined ? 0 : spent / maxCost;
}

/** The limit that lets no further session start. */
export function limitReached(relay: Relay): "step" | "cost" | undefined {
	if (relay.step >= relay.maxSteps) return "step";
	return spentShare(relay) >= LAST_CALL ? "cost" : undefined;
}

export function describeRelay({ step, maxSteps, spent, maxCost }: Relay): string {
	const limit = maxCost === undefined ? "" : ` of ${dollars(maxCost)}`;
	return `${step} of ${maxSteps} handoffs, ${dollars(spent)}${limit} spent`;
}
