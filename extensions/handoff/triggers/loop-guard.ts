/** Keeps agents from handing off for ever outside a relay, which has limits of its own. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { tell } from "../../shared/tell.ts";
import { type Participant, type Plan, Refused } from "../core/request.ts";
import { isOwnTurnUnderWay } from "../notes/turns.ts";

const MOST_IN_A_ROW = 5;
/** With fewer turns between them, automatic handoffs leave the agent no room to get anywhere. */
const LEAST_TURNS = 3;

/** Handoffs since a person last spoke. Module state outlives a session. */
let unattended = 0;

export function guardLoops(pi: ExtensionAPI, isInRelay: (ctx: ExtensionContext) => boolean): Participant {
	pi.on("input", ({ source }) => {
		if (source !== "extension") unattended = 0;
	});
	let turns = 0;
	pi.on("message_end", ({ message }) => {
		if (message.role === "assistant" && !isOwnTurnUnderWay(pi)) turns++;
	});
	/** It only does a compaction's job, and a long run may need any number of those. */
	const isRoutine = ({ origin, destination }: Plan): boolean =>
		origin === "auto" && destination.audience === "here" && turns >= LEAST_TURNS;
	return {
		check(plan, ctx) {
			if (plan.isByUser || isRoutine(plan) || unattended < MOST_IN_A_ROW || isInRelay(ctx)) return;
			const reason = "Handoff limit reached: no more handoffs until the user sends a message.";
			tell(ctx, `${reason} Agents get ${MOST_IN_A_ROW} in a row; /handoff-relay allows more.`, "warning");
			throw new Refused(reason);
		},
		beforeDelivery(plan) {
			if (!isRoutine(plan)) unattended = plan.isByUser ? 0 : unattended + 1;
			turns = 0;
			return undefined;
		},
	};
}
