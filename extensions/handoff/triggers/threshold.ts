/** Handoffs that a filling context sets off: at pi's auto-compaction, at `autoPercent`, and in windows too small to compact. */
import { type ExtensionAPI, type ExtensionContext, SettingsManager } from "@earendil-works/pi-coding-agent";
import { loadNow } from "../../shared/lazy.ts";
import { readSettings } from "../../shared/settings.ts";
import { tell } from "../../shared/tell.ts";
import { messageOf, tokens } from "../../shared/text.ts";
import { hasConversation, isFreshSuccessor } from "../brief/journal.ts";
import type { Handoffs } from "../core/handoffs.ts";
import { Postponed, Refused, type Request } from "../core/request.ts";
import { canStopRun } from "../core/run.ts";
import type { Occasion } from "./offer.ts";

const MOST_FAILED_TRIES = 2;
/** pi keeps this much of a window free, and takes it from the reply. */
const PI_MARGIN = 4096;
const REPLY_SHARE = 0.1;

export function registerThresholds(
	pi: ExtensionAPI,
	handoffs: Handoffs,
	isInRelay: (ctx: ExtensionContext) => boolean,
): void {
	let runHasStarted = false;
	let choiceForThisRun: "compact" | "neither" | undefined;
	/** At `autoPercent`. A try that succeeds ends this session. */
	let failedTries = 0;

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
		choiceForThisRun = undefined;
	});

	/** Resolves to whether the handoff has taken the run over. */
	async function handOff(ctx: ExtensionContext, request: Omit<Request, "destination">): Promise<boolean> {
		if (!canStopRun(ctx)) return false;
		try {
			const { newSession } = await loadNow(() => import("../destinations/new-session.ts"));
			const { takenOver } = await handoffs.start(ctx, { ...request, destination: newSession(pi) });
			// A job reports its own failure.
			const failure = await takenOver.catch((error: unknown) => error);
			if (!(failure instanceof Postponed) && request.origin === "auto") failedTries++;
			return failure === undefined;
		} catch (error) {
			failedTries++;
			if (!(error instanceof Refused)) tell(ctx, `No handoff: ${messageOf(error)}`, "error");
			return false;
		}
	}

	function isPastAutoPercent(ctx: ExtensionContext): boolean {
		const { autoPercent } = readSettings(pi);
		if (autoPercent === undefined || failedTries >= MOST_FAILED_TRIES) return false;
		return (ctx.getContextUsage()?.percent ?? 0) >= autoPercent;
	}

	/** Resolves to whether pi's compaction is called off. */
	async function onFullContext(ctx: ExtensionContext, occasion: Occasion): Promise<boolean> {
		const { inFlight, isOverflow, signal } = occasion;
		if (handoffs.job) return handoffs.forestallsCompaction(inFlight);
		if (choiceForThisRun) return choiceForThisRun === "neither" && !isOverflow;
		// A successor that is full before its first answer would only hand the same again.
		if (!canStopRun(ctx) || ctx.signal?.aborted || isFreshSuccessor(ctx)) return false;

		const { onCompaction } = readSettings(pi);
		// One large tool result can jump past `autoPercent` and pi's threshold at once.
		const isDue = inFlight && (isPastAutoPercent(ctx) || (onCompaction === "ask" && isInRelay(ctx)));
		const isAuto = onCompaction === "handoff" || isDue;
		if (!isAuto && (onCompaction === "compact" || !ctx.hasUI)) return false;
		choiceForThisRun = "compact";
		// With no work left there is nothing to send, and `pi -p` would print the successor's reply, not the answer.
		if (isAuto) return (inFlight || ctx.hasUI) && handOff(ctx, { origin: "auto", start: inFlight, inFlight });

		const { offerHandoff } = await loadNow(() => import("./offer.ts"));
		const choice = await offerHandoff(pi, ctx, occasion);
		if (signal?.aborted || choice === "compact") return false;
		if (choice !== "neither") return handOff(ctx, { origin: "offer", start: choice === "go", inFlight });
		choiceForThisRun = "neither";
		return true;
	}

	pi.on("session_before_compact", async ({ reason, willRetry, signal }, ctx) => {
		if (reason === "manual") return undefined;
		// pi checks before a prompt, between turns, after an overflow, and after the run.
		const inFlight = willRetry || ctx.signal !== undefined || !runHasStarted;
		const occasion = { inFlight, isOverflow: reason === "overflow", canCompact: true, signal };
		return (await onFullContext(ctx, occasion)) ? { cancel: true } : undefined;
	});

	pi.on("turn_start", async ({ turnIndex }, ctx) => {
		const [{ signal }, uncounted] = [ctx, promptTokens];
		promptTokens = 0;
		if (handoffs.job || signal?.aborted) return;
		// A turn after the first means that work remains, and that this session has done some.
		if (turnIndex > 0 && isPastAutoPercent(ctx)) await handOff(ctx, { origin: "auto", start: true, inFlight: true });
		else if (isFullButTooSmallToCompact(pi, ctx, uncounted)) {
			await onFullContext(ctx, { inFlight: true, isOverflow: false, canCompact: false, signal });
		}
	});
}

/** pi keeps the latest 20,000 tokens when it compacts, so in a smaller window it never does, and tells no hook. */
function isFullButTooSmallToCompact(pi: ExtensionAPI, ctx: ExtensionContext, uncounted: number): boolean {
	const window = ctx.model?.contextWindow ?? 0;
	const limit = window * (1 - REPLY_SHARE) - PI_MARGIN;
	const { enabled, keepRecentTokens } = SettingsManager.inMemory(pi.getSettings()).getCompactionSettings(ctx.model);
	if (!enabled || window <= 0 || limit >= keepRecentTokens) return false;
	return hasConversation(ctx) && (ctx.getContextUsage()?.tokens ?? 0) + uncounted >= limit;
}
