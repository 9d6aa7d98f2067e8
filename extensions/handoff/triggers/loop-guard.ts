/** Keeps agents from handing off for ever outside a relay, which has limits of its own. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { tell } from "../../shared/tell.ts";
import { type Participant, Refused } from "../core/request.ts";

const MOST_IN_A_ROW = 5;

/** Handoffs since a person last spoke. Module state outlives a session. */
let unattended = 0;

export function guardLoops(pi: ExtensionAPI, isInRelay: (ctx: ExtensionContext) => boolean): Participant {
	pi.on("input", ({ source }) => {
		if (source !== "extension") unattended = 0;
	});
	return {
		check({ isByUser }, ctx) {
			if (isByUser || unattended < MOST_IN_A_ROW || isInRelay(ctx)) return;
			const reason = "Handoff limit reached: no more handoffs until the user sends a message.";
			tell(ctx, `${reason} Agents get ${MOST_IN_A_ROW} in a row; /handoff-relay allows more.`, "warning");
			throw new Refused(reason);
		},
		beforeDelivery({ isByUser }) {
			unattended = isByUser ? 0 : unattended + 1;
			return undefined;
		},
	};
}
