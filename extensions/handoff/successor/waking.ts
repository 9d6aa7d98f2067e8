/** While a draft waits, a message that wakes the agent cannot be refused. Its run is stopped before any request. */
import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { tell } from "../../shared/tell.ts";
import { waitingArrival } from "../brief/journal.ts";
import { abortRun } from "../core/run.ts";
import { isOwnTurnUnderWay } from "../notes/own-turn.ts";

export const KEPT = "Another extension sent a message. The agent will read it together with the draft.";
/** More wakings than this, each right after the last, are an extension's loop. */
const LOOP = { wakings: 3, gapMs: 250 };
const PAUSE = { ms: 1500, pollMs: 20 };

export function stopWakingRuns(pi: ExtensionAPI): void {
	let inARow = 0;
	let stoppedAt = 0;

	// A loop would spin, and the draft would be sent into a run that is being stopped. Here it joins the run instead.
	pi.on("before_agent_start", async ({ messageType }, ctx) => {
		if (messageType === "user" || Date.now() - stoppedAt > LOOP.gapMs) inARow = 0;
		if (inARow < LOOP.wakings || isOwnTurnUnderWay(pi)) return;
		for (let ms = 0; ms < PAUSE.ms && !ctx.hasPendingMessages(); ms += PAUSE.pollMs) await sleep(PAUSE.pollMs);
	});

	// By now the message is logged.
	pi.on("context_with_system", (_event, ctx) => {
		if (isOwnTurnUnderWay(pi) || ctx.signal?.aborted || !waitingArrival(ctx)) return;
		abortRun(pi, ctx);
		stoppedAt = Date.now();
		if (inARow++ === 0) tell(ctx, KEPT);
	});
}
