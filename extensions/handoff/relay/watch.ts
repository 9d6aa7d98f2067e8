/**
 * Accompanies a session that has a relay: keeps the footer current, tells the agent what it needs to know, and stops
 * the run at the cost limit. Sessions without a relay get none of these hooks.
 */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { maskAndStripEscapes } from "../../shared/mask.ts";
import { FORMAT_VERSION, type Relay } from "../../shared/stored.ts";
import { tell, warnOnce } from "../../shared/tell.ts";
import { paragraphs, tagged } from "../../shared/text.ts";
import type { Host } from "../core/job.ts";
import { abortRun } from "../core/run.ts";
import { showRelay } from "../views/progress.ts";
import { endRelay, LAST_CALL, MAX_UNATTENDED } from "./limits.ts";
import { activeRelay, describeRelay, latestRelay, spentShare } from "./state.ts";

const NOTICE_MESSAGE = "handoff-relay-notice";
const FIRST_CALL = 0.8;

/** What the agent should have been told by now, by topic. `prompt` is the message that it is about to read anyway. */
function notices(relay: Relay, prompt: string): Record<string, string | false> {
	if (relay.ended) return { over: `The relay is over (${relay.ended}). Do not hand off again unless the user asks.` };
	const share = spentShare(relay);
	return {
		rules: paragraphs(
			`A relay is on (${describeRelay(relay)}). Work on its task without waiting for the user. When a part is finished and more remains, call handoff with a goal and notes, and a fresh session carries on. When the task is done, or you need the user, reply without handing off.`,
			maskAndStripEscapes(prompt) !== relay.task && tagged("relay-task", relay.task),
		),
		first: share >= FIRST_CALL && share < LAST_CALL && "The relay has used 80% of its cost limit. Start wrapping up.",
		last:
			share >= LAST_CALL &&
			"The relay has used 95% of its cost limit, and no new session will start. Leave the work in a safe state and report now.",
	};
}

/** Returns a function that starts the watch when a command has armed a relay. */
export function watchRelay(host: Host): (ctx: ExtensionContext) => void {
	const { pi } = host;
	let isWatching = false;

	/** Sends each notice that is not in the context, so a compaction brings them back. */
	function announce(ctx: ExtensionContext, prompt = ""): void {
		const latest = latestRelay(ctx);
		if (!latest || latest.movedTo || host.state.job) return;
		const entries = latest.relay.ended ? ctx.sessionManager.getBranch() : ctx.sessionManager.buildContextEntries();
		const told = entries.flatMap((entry) =>
			entry.type === "custom_message" && entry.customType === NOTICE_MESSAGE
				? (entry.details as { key?: string })?.key
				: [],
		);
		for (const [topic, content] of Object.entries(notices(latest.relay, prompt))) {
			const details = { version: FORMAT_VERSION, key: `${latest.entryId}:${topic}` };
			if (!content || told.includes(details.key)) continue;
			pi.sendMessage(
				{ customType: NOTICE_MESSAGE, content, details, display: topic !== "rules" },
				{ triggerTurn: false },
			);
		}
	}

	/** The cost limit also binds an agent that works on after the relay's end, until a person speaks. */
	function enforceCost(ctx: ExtensionContext, workRemains: boolean): void {
		const latest = latestRelay(ctx);
		if (!latest || latest.movedTo || spentShare(latest.relay) < 1) return;
		const { relay } = latest;
		if (!relay.ended) endRelay(host, ctx, relay, "cost limit reached");
		else if (!workRemains || host.unattended < MAX_UNATTENDED) return;
		else tell(ctx, `The run was stopped at the relay's cost limit (${describeRelay(relay)}).`, "warning");
		if (workRemains) abortRun(ctx);
	}

	function watch(ctx: ExtensionContext): void {
		showRelay(ctx, activeRelay(ctx));
		if (isWatching) return;
		isWatching = true;
		pi.on("before_agent_start", (event, run) => announce(run, event.messageType === "user" ? event.prompt : ""));
		pi.on("turn_end", ({ message, toolResults }, turn) => {
			const relay = activeRelay(turn);
			showRelay(turn, relay);
			if (relay && message.role === "assistant" && message.usage.totalTokens > 0 && message.usage.cost.total === 0) {
				warnOnce(
					turn,
					`${message.provider}/${message.model} reports no cost, so the relay's spending and cost limit leave it out.`,
				);
			}
			// A handoff checks the limits itself.
			if (host.state.job) return;
			enforceCost(turn, toolResults.length > 0);
			// `pi -p` prints the final reply only if nothing follows it.
			if (toolResults.length > 0) announce(turn);
		});
		pi.on("agent_settled", ({ aborted }, settled) => {
			const relay = activeRelay(settled);
			if (relay && !aborted && !host.state.job) {
				tell(
					settled,
					`The agent stopped without handing off (${describeRelay(relay)}). The relay stays on until /handoff-relay --off.`,
				);
			}
		});
		pi.on("session_shutdown", (_event, last) => showRelay(last, undefined));
	}

	pi.on("session_start", ({ reason }, ctx) => {
		if (!latestRelay(ctx)) return;
		watch(ctx);
		const relay = reason !== "new" && reason !== "reload" && activeRelay(ctx);
		if (relay)
			tell(ctx, `A relay is on here (${describeRelay(relay)}). /handoff-relay --resume continues it.`, "warning");
	});
	return watch;
}
