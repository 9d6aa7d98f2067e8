/** Handoffs that a filling context sets off: the offer at auto-compaction, and `autoPercent`. */
import type { ExtensionContext, SessionBeforeCompactEvent } from "@earendil-works/pi-coding-agent";
import { readSettings } from "../../shared/settings.ts";
import { tell } from "../../shared/tell.ts";
import { messageOf } from "../../shared/text.ts";
import type { Host, Request } from "../core/job.ts";
import { performHandoff } from "../core/perform.ts";
import { canStopRun } from "../core/run.ts";
import { LimitReached } from "../relay/limits.ts";
import { activeRelay } from "../relay/state.ts";

const CHOICES = {
	review: "Handoff to new session",
	go: "Handoff and keep going",
	compact: "Compact context",
	neither: "Continue without either",
};
const MAX_AUTO_TRIES = 2;

export function registerOffer(host: Host): void {
	const { pi } = host;
	let runHasStarted = false;
	/** The answer for the rest of this run. */
	let choiceForThisRun: "compact" | "neither" | undefined;
	/** A try that succeeds ends this session, so these are the failed ones. */
	let autoTries = 0;

	pi.on("agent_start", () => {
		runHasStarted = true;
	});
	pi.on("agent_settled", () => {
		runHasStarted = false;
		choiceForThisRun = undefined;
	});

	async function handOff(ctx: ExtensionContext, request: Request): Promise<boolean> {
		try {
			return canStopRun(ctx) && (await performHandoff(host, ctx, request));
		} catch (error) {
			if (!(error instanceof LimitReached)) tell(ctx, `No handoff: ${messageOf(error)}`, "error");
			return false;
		}
	}

	/** Counts a try if the context is past `autoPercent`. */
	function takeAutoTry(ctx: ExtensionContext): boolean {
		const { autoPercent } = readSettings(pi);
		if (autoPercent === undefined || autoTries >= MAX_AUTO_TRIES || !canStopRun(ctx)) return false;
		const isDue = (ctx.getContextUsage()?.percent ?? 0) >= autoPercent;
		if (isDue) autoTries++;
		return isDue;
	}

	// A turn after the first means that work remains, and that this session has done some.
	pi.on("turn_start", async ({ turnIndex }, ctx) => {
		if (turnIndex === 0 || host.state.job || ctx.signal?.aborted || !takeAutoTry(ctx)) return;
		await handOff(ctx, { origin: "auto", start: true, inFlight: true });
	});

	/** Resolves to whether pi's compaction is called off. */
	async function replacesCompaction(event: SessionBeforeCompactEvent, ctx: ExtensionContext): Promise<boolean> {
		// pi checks before a prompt, between turns, after an overflow, and after the run.
		const inFlight = event.willRetry || ctx.signal !== undefined || !runHasStarted;
		const { phase, job } = host.state;
		if (job) return phase === "waiting" ? !inFlight : job.run !== "released";
		if (choiceForThisRun) return choiceForThisRun === "neither" && event.reason === "threshold";
		if (!canStopRun(ctx) || ctx.signal?.aborted) return false;

		const { onCompaction } = readSettings(pi);
		// One large tool result can jump past `autoPercent` and pi's threshold at once.
		const isAuto =
			onCompaction === "handoff" || (inFlight && (takeAutoTry(ctx) || (onCompaction === "ask" && activeRelay(ctx))));
		if (!isAuto && (onCompaction === "compact" || !ctx.hasUI)) return false;
		choiceForThisRun = "compact";
		// With no work left there is nothing to send, and `pi -p` would print the successor's reply, not the answer.
		if (isAuto) return (inFlight || ctx.hasUI) && handOff(ctx, { origin: "auto", start: inFlight, inFlight });

		const choice = await ask(host, ctx, event, inFlight);
		if (event.signal.aborted) return false;
		if (choice === CHOICES.neither) choiceForThisRun = "neither";
		if (choice !== CHOICES.review && choice !== CHOICES.go) return choice === CHOICES.neither;
		return handOff(ctx, { origin: "offer", start: choice === CHOICES.go, inFlight });
	}

	pi.on("session_before_compact", async (event, ctx) =>
		event.reason !== "manual" && (await replacesCompaction(event, ctx)) ? { cancel: true } : undefined,
	);
}

function ask(
	{ pi }: Host,
	ctx: ExtensionContext,
	event: SessionBeforeCompactEvent,
	inFlight: boolean,
): Promise<string | undefined> {
	const isOverflow = event.reason === "overflow";
	const percent = isOverflow ? 100 : Math.min(100, Math.round(ctx.getContextUsage()?.percent ?? 100));
	const options = [
		CHOICES.review,
		...(inFlight ? [CHOICES.go] : []),
		CHOICES.compact,
		...(isOverflow ? [] : [CHOICES.neither]),
	];
	const timeout = readSettings(pi).offerSeconds * 1000;
	return ctx.ui.select(`Context is ${percent}% full`, options, { timeout, signal: event.signal });
}
