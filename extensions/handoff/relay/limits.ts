/** What keeps agents from handing off for ever: a relay's limits, and outside a relay the loop guard. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Relay } from "../../shared/stored.ts";
import { tell } from "../../shared/tell.ts";
import { save } from "../brief/journal.ts";
import type { Host, Request } from "../core/job.ts";
import { showRelay } from "../views/progress.ts";
import { activeRelay, describeRelay, spentShare } from "./state.ts";

export const MAX_UNATTENDED = 5;
/** No session starts past this share of a relay's cost limit. */
export const LAST_CALL = 0.95;

/** The user has been told already. */
export class LimitReached extends Error {}

export function isByUser({ origin }: Request): boolean {
	return origin === "command" || origin === "offer";
}

function limitOf(relay: Relay): string | undefined {
	if (relay.step >= relay.maxSteps) return "step limit reached";
	return spentShare(relay) >= LAST_CALL ? "cost limit reached" : undefined;
}

/** A person may always hand off, although that too ends a relay that has run out. */
export function checkLimits(host: Host, ctx: ExtensionContext, request: Request): void {
	const relay = activeRelay(ctx);
	const limit = relay && limitOf(relay);
	if (relay && limit) endRelay(host, ctx, relay, limit);
	if (isByUser(request)) host.unattended = 0;
	else if (limit) throw new LimitReached(`The relay is over: ${limit}.`);
	else if (!relay && host.unattended >= MAX_UNATTENDED) {
		const reason = "Handoff limit reached: no more handoffs until the user sends a message.";
		tell(ctx, `${reason} Agents get ${MAX_UNATTENDED} in a row; /handoff-relay allows more.`, "warning");
		throw new LimitReached(reason);
	}
}

export function endRelay(host: Host, ctx: ExtensionContext, relay: Relay, reason: string): void {
	save(host.pi, "handoff-relay", { ...relay, ended: reason });
	// Otherwise the agent could go on with ordinary handoffs.
	host.unattended = MAX_UNATTENDED;
	showRelay(ctx, undefined);
	tell(ctx, `Relay stopped: ${reason} (${describeRelay(relay)}). /handoff-relay --resume continues it.`, "warning");
}
