/** Handoffs that a filling context sets off: at pi's auto-compaction, at `autoPercent`, and in windows too small to compact. */
import { isContextOverflow } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { loadNow } from "../../shared/lazy.ts";
import { Cancelled } from "../../shared/model/reply.ts";
import { readSettings } from "../../shared/settings.ts";
import { tell } from "../../shared/tell.ts";
import { messageOf, tokens } from "../../shared/text/text.ts";
import { isFreshSuccessor } from "../brief/journal.ts";
import { canCompact, compactionSettings, isFullButTooSmallToCompact } from "../core/compaction.ts";
import type { Handoffs } from "../core/handoffs.ts";
import type { Job } from "../core/job.ts";
import { type Destination, Postponed, Refused, type Request } from "../core/request.ts";
import { canStopRun } from "../core/run.ts";
import type { Occasion } from "./offer.ts";

const MOST_FAILED_TRIES = 2;

export function registerThresholds(
	pi: ExtensionAPI,
	handoffs: Handoffs,
	isInRelay: (ctx: ExtensionContext) => boolean,
): void {
	let runHasStarted = false;
	let choiceForThisRun: "compact" | "neither" | undefined;
	/** At `autoPercent`. A try counts as failed until it delivers. */
	let failedTries = 0;
	let wasCancelledInThisRun = false;

	/** The prompt that starts the run. pi counts it only after the first turn has begun. */
	let promptTokens = 0;

	pi.on("before_agent_start", (event) => {
		promptTokens = event.messageType === "user" ? tokens(event.prompt) : 0;
	});
	pi.on("agent_start", () => {
		runHasStarted = true;
	});
	pi.on("agent_settled", () => {
		runHasStarted = false;
		wasCancelledInThisRun = false;
		choiceForThisRun = undefined;
	});

	handoffs.join({
		beforeDelivery({ destination }) {
			if (destination.audience === "here") [failedTries, choiceForThisRun] = [0, undefined];
			return undefined;
		},
	});

	async function usual(ctx: ExtensionContext): Promise<Destination> {
		return (await loadNow(() => import("../destinations/choose.ts"))).usualDestination(pi, ctx);
	}

	/** Resolves to whether the handoff has taken the run over. */
	async function handOff(ctx: ExtensionContext, request: Request, signal?: AbortSignal): Promise<boolean> {
		if (request.destination.audience === "successor" && !canStopRun(ctx)) return false;
		const tries = failedTries;
		if (request.origin === "auto") failedTries++;
		try {
			const job = await handoffs.start(ctx, request);
			job.cancelOn(signal);
			// A job reports its own failure.
			const failure = await job.takenOver.catch((error: unknown) => error);
			if (failure instanceof Postponed) failedTries = tries;
			wasCancelledInThisRun ||= failure instanceof Cancelled;
			return failure === undefined;
		} catch (error) {
			if (!(error instanceof Refused)) tell(ctx, `No handoff: ${messageOf(error)}`, "error");
			return false;
		}
	}

	function isPastAutoPercent(ctx: ExtensionContext): boolean {
		const { autoPercent } = readSettings(pi);
		if (autoPercent === undefined || wasCancelledInThisRun || failedTries >= MOST_FAILED_TRIES) return false;
		return (ctx.getContextUsage()?.percent ?? 0) >= autoPercent;
	}

	/** Resolves to whether pi's compaction is called off. */
	async function onFullContext(ctx: ExtensionContext, occasion: Occasion): Promise<boolean> {
		const { inFlight, isOverflow, signal } = occasion;
		const { job } = handoffs;
		// A compaction would be wasted, or would pull the context from under the writer.
		if (job) return job.phase === "waiting" ? !inFlight : job.run !== "compactable";
		if (choiceForThisRun) return choiceForThisRun === "neither" && !isOverflow;
		// A successor that is full before its first answer would only hand the same again.
		if (ctx.signal?.aborted || isFreshSuccessor(ctx)) return false;

		const { onCompaction } = readSettings(pi);
		// One large tool result can jump past `autoPercent` and pi's threshold at once.
		const isDue = inFlight && (isPastAutoPercent(ctx) || (onCompaction === "ask" && isInRelay(ctx)));
		const isAuto = onCompaction === "handoff" || isDue;
		if (!isAuto && (onCompaction === "compact" || !ctx.hasUI)) return false;
		const destination = await usual(ctx);
		if (destination.audience === "successor" && !canStopRun(ctx)) return false;
		choiceForThisRun = "compact";
		const request = { destination, start: inFlight, inFlight, isFull: true };
		// With no work left there is nothing to send, and `pi -p` would print the successor's reply, not the answer.
		if (isAuto) return (inFlight || ctx.hasUI) && handOff(ctx, { ...request, origin: "auto" }, signal);

		const { offerHandoff } = await loadNow(() => import("./offer.ts"));
		const choice = await offerHandoff(pi, ctx, occasion, destination.audience === "here");
		if (signal?.aborted || choice === "compact") return false;
		if (choice === "neither") {
			choiceForThisRun = "neither";
			return true;
		}
		const { inPlace } = await loadNow(() => import("../destinations/in-place.ts"));
		const { newSession } = await loadNow(() => import("../destinations/new-session.ts"));
		const chosen = choice === "here" ? { destination: inPlace(pi) } : { destination: newSession(pi), start: false };
		return handOff(ctx, { ...request, ...chosen, origin: "offer" }, signal);
	}

	pi.on("session_before_compact", async (event, ctx) => {
		const { reason, willRetry, signal } = event;
		// pi checks before a prompt, between turns, after an overflow, and after the run.
		const inFlight = willRetry || ctx.signal !== undefined || !runHasStarted;
		const occasion = { inFlight, isOverflow: reason === "overflow", canCompact: true, signal };
		const isCalledOff = reason !== "manual" && (await onFullContext(ctx, occasion));
		const compaction = handoffs.job?.swap.compaction(event);
		if (compaction) return { compaction };
		return isCalledOff ? { cancel: true } : undefined;
	});

	/** `hasWorked` says that a turn has ended, and that work remains. */
	async function beforeRequest(ctx: ExtensionContext, hasWorked: boolean): Promise<void> {
		const [{ signal }, uncounted] = [ctx, promptTokens];
		promptTokens = 0;
		if (handoffs.job || signal?.aborted) return;
		if (hasWorked && isPastAutoPercent(ctx) && !hasJustLookedUp(ctx)) {
			await handOff(ctx, { origin: "auto", destination: await usual(ctx), start: true, inFlight: true }, signal);
		} else if (isFullButTooSmallToCompact(pi, ctx, uncounted)) {
			await onFullContext(ctx, { inFlight: true, isOverflow: false, canCompact: false, signal });
		}
	}
	pi.on("turn_start", ({ turnIndex }, ctx) => beforeRequest(ctx, turnIndex > 0));

	// A turn that has started goes out on the old context, unless it is the one for the notes. So other writers begin
	// at the end of the turn before. That hook slows a turn down, and is there only if it may be needed.
	let stopWatching: (() => void) | undefined;
	pi.on("tool_execution_end", ({ result }, ctx) => {
		const { writer, autoPercent } = readSettings(pi);
		if (stopWatching || writer === "agent" || result.terminate) return;
		if (autoPercent === undefined && !isFullButTooSmallToCompact(pi, ctx, Number.POSITIVE_INFINITY)) return;
		stopWatching = pi.on("turn_end", async (event, turn) => {
			stopWatching?.();
			stopWatching = undefined;
			// A switch would drop what is queued.
			if (handoffs.job || event.context.pendingMessages.length > 0) return undefined;
			await beforeRequest(turn, true);
			return (handoffs.job as Job | undefined)?.swap.betweenTurns(event, turn);
		});
	});

	// One dense result can overflow a small window at once, and pi would then give up.
	pi.on("agent_end", async ({ messages }, ctx) => {
		const last = messages.at(-1);
		if (handoffs.job || last?.role !== "assistant" || last.stopReason !== "error" || !isContextOverflow(last)) return;
		if (!compactionSettings(pi, ctx).enabled || canCompact(pi, ctx)) return;
		await onFullContext(ctx, { inFlight: true, isOverflow: true, canCompact: false, signal: ctx.signal });
	});
}

/** The agent should get to use what it has looked up. The next turn may still hand off. */
function hasJustLookedUp({ sessionManager }: ExtensionContext): boolean {
	const last = sessionManager.getBranch().findLast((entry) => entry.type === "message")?.message;
	return last?.role === "toolResult" && last.toolName === "session_query";
}
