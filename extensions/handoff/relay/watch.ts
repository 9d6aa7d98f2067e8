/**
 * Accompanies a session that has a relay: keeps the footer current, tells the agent what it needs to know, stops the
 * run at the cost limit, and says why a run ended. Sessions without a relay get none of these hooks.
 */
import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { tell, warnOnce } from "../../shared/tell.ts";
import type { Handoffs } from "../core/handoffs.ts";
import { abortRun, CLAIM_ARGUMENT, commandName, sendPrompt } from "../core/run.ts";
import { waitOutHolds } from "../neighbours/prepare.ts";
import { sendNotices } from "./notices.ts";
import { busyMessage } from "./registry.ts";
import type { Relays } from "./relays.ts";
import { describeRelay, latestRelay, RELAY_DESCRIPTION, spentShare } from "./state.ts";

const AFTER_HOLD = "What the handoff was waiting for is over. Carry on with the relay's task, and hand off when ready.";

export function watchRelay(pi: ExtensionAPI, handoffs: Handoffs, relays: Relays): void {
	let lastReply: AssistantMessage | undefined;
	let wasHeldUp = false;

	/** The cost limit also binds an agent that works on after the relay's end, until a person speaks. */
	function enforceCost(ctx: ExtensionContext, workRemains: boolean): void {
		const latest = latestRelay(ctx);
		if (!latest || latest.movedTo || spentShare(latest.relay) < 1) return;
		const { relay } = latest;
		if (!relay.ended) relays.end(ctx, relay, "cost limit reached");
		else if (!workRemains || !relays.hasJustEnded) return;
		else tell(ctx, `The run was stopped at the relay's cost limit (${describeRelay(relay)}).`, "warning");
		if (workRemains) abortRun(pi, ctx);
	}

	// The folder is taken only now, so that looking at a relay's session blocks nobody.
	pi.on("before_agent_start", async (event, ctx) => {
		const owner = relays.isRefused || relays.active(ctx) ? await relays.claim(ctx) : undefined;
		if (owner) warnOnce(ctx, `${busyMessage(owner)} The relay of this session is off meanwhile.`);
		else if (!handoffs.job) sendNotices(pi, ctx, event.messageType === "user" ? event.prompt : "");
	});

	pi.on("turn_end", ({ message, toolResults }, ctx) => {
		if (message.role !== "assistant" || relays.isRefused) return;
		lastReply = message;
		const handoff = toolResults.findLast(({ toolName }) => toolName === "handoff");
		if (handoff) wasHeldUp = (handoff.details as { isPostponed?: boolean } | undefined)?.isPostponed ?? false;
		relays.show(ctx);
		if (relays.active(ctx) && message.usage.totalTokens > 0 && message.usage.cost.total === 0) {
			const model = `${message.provider}/${message.model}`;
			warnOnce(ctx, `${model} reports no cost, so the relay's spending and cost limit leave it out.`);
		}
		// A handoff checks the limits itself.
		if (handoffs.job) return;
		enforceCost(ctx, toolResults.length > 0);
		// `pi -p` prints the final reply only if nothing follows it.
		if (toolResults.length > 0) sendNotices(pi, ctx);
	});

	pi.on("agent_settled", ({ aborted }, ctx) => {
		const [relay, isHeldUp] = [relays.active(ctx), wasHeldUp];
		wasHeldUp = false;
		if (!relay || aborted || handoffs.job) return;
		const state = describeRelay(relay);
		if (lastReply?.stopReason === "error") {
			tell(
				ctx,
				`The relay's run failed (${state}): ${lastReply.errorMessage}\n/handoff-relay --resume continues it.`,
				"warning",
			);
		} else if (isHeldUp) {
			tell(ctx, `The relay waits for another extension before it hands off (${state}).`);
			// Only a command can keep `pi -p` alive while the relay waits.
			pi.sendUserMessage(`/${commandName(pi, RELAY_DESCRIPTION)} ${CLAIM_ARGUMENT}`, { expandPromptTemplates: true });
		} else
			tell(ctx, `The agent stopped without handing off (${state}). The relay stays on until /handoff-relay --off.`);
	});

	pi.on("session_shutdown", async (_event, ctx) => {
		ctx.ui.setStatus("handoff-relay", undefined);
		// Between two of a relay's sessions, the folder stays this pi's.
		if (handoffs.phase !== "crossing") await relays.release(ctx);
	});
}

/**
 * For an agent that ended its turn because its handoff was held. A result may wake it first; otherwise this does.
 * `pi -p` exits when a command returns, so there this lasts as long as the relay.
 */
export async function wakeAfterHold(pi: ExtensionAPI, ctx: ExtensionCommandContext, relays: Relays): Promise<void> {
	const { hasUI } = ctx;
	const overtaken = new AbortController();
	const hooks = [
		pi.on("agent_start", () => overtaken.abort("woken")),
		pi.on("session_shutdown", () => overtaken.abort("closed")),
	];
	if (!ctx.isIdle()) overtaken.abort("woken");
	const waiting = waitOutHolds(pi, "tool", overtaken.signal)
		.then(
			() => (relays.active(ctx) ? sendPrompt(pi, ctx, AFTER_HOLD) : undefined),
			() => (overtaken.signal.reason === "woken" ? ctx.waitForIdle() : undefined),
		)
		.finally(() => {
			for (const off of hooks) off();
		});
	if (!hasUI) await waiting;
}
