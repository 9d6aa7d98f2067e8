/**
 * Puts a compaction of our own in the place of the session's context. pi takes one at two moments: from its compaction
 * hook, of which other extensions then hear as of any compaction, and at the end of a turn, of which they do not.
 */
import { setImmediate as tick } from "node:timers/promises";
import type {
	BoundaryResult,
	BoundaryState,
	CompactionResult,
	ExtensionAPI,
	ExtensionContext,
	SessionBeforeCompactEvent,
} from "@earendil-works/pi-coding-agent";
import { Cancelled } from "../../shared/model/reply.ts";
import { stepsOfEntries } from "../../shared/session/steps.ts";
import { type Arrival, dataOf, FORMAT_VERSION, RECORD_MESSAGE } from "../../shared/session/stored.ts";
import { withdraw } from "../notes/turns.ts";
import { canCompact, isOverThreshold } from "./compaction.ts";
import { runEmpty } from "./run.ts";

/** Steering that was queued before it comes first, and may have ended the work. */
const CARRY_ON = {
	customType: "handoff-carry-on",
	content: "Carry on with the work under way, unless it is done or you were told to stop.",
	display: false,
};

interface Replacement {
	summary: string;
	details: Arrival;
	/** The first entry that stays. Whatever is logged from now on stays too. */
	keepFrom: string | undefined;
}

export class ContextSwap {
	readonly #pi: ExtensionAPI;
	readonly #signal: AbortSignal;
	readonly #hooks: (() => void)[] = [];
	readonly #decided = Promise.withResolvers<void>();
	readonly #done = Promise.withResolvers<void>();
	/** Gives the replacement as it stands now, until pi has taken it. */
	#pending: (() => Omit<Replacement, "keepFrom"> & { firstKeptEntryId: string | null }) | undefined;
	/** Resolves when there is a replacement, or the job has ended. */
	readonly decided: Promise<void> = this.#decided.promise;
	/** The entries that the paused turn withdraws. Until it has ended, the log does not say so. */
	withdrawn: string[] = [];
	/** The run waits at the end of a turn, where pi logs a message that needs no turn of its own. */
	isPaused = false;

	constructor(pi: ExtensionAPI, signal: AbortSignal) {
		this.#pi = pi;
		this.#signal = signal;
		signal.addEventListener("abort", () => this.#end());
	}

	/** Resolves at the first end of a turn that `isDue`, where the run then waits. It goes on after that if it `hasWork`. */
	pause(isDue: () => boolean, hasWork: boolean): Promise<void> {
		const { promise, resolve, reject } = Promise.withResolvers<void>();
		const off = this.#pi.on("turn_end", async (event, ctx) => {
			if (!isDue()) return undefined;
			off();
			this.isPaused = true;
			this.withdrawn = event.entries.flatMap((entry) =>
				entry.type === "context_edit" && !entry.replacement ? entry.targetId : [],
			);
			resolve();
			await this.decided;
			if (!this.#pending) return hasWork ? { continue: true } : undefined;
			// The turn has left no call to answer, so pi would take a queued follow-up before the work is done.
			if (event.context.pendingMessages.length > 0) this.#pi.sendMessage(CARRY_ON);
			return { ...this.betweenTurns(event, ctx), continue: true };
		});
		this.#hooks.push(
			off,
			this.#pi.on("agent_settled", () => reject(new Cancelled())),
		);
		// The notes may fail before anybody waits for this.
		promise.catch(() => {});
		return promise;
	}

	/** Resolves when pi has taken the replacement. In a run that is not paused, that is at its next chance. */
	async replace(ctx: ExtensionContext, { summary, details, keepFrom }: Replacement): Promise<void> {
		const pi = this.#pi;
		const { id } = details;
		this.#signal.throwIfAborted();
		const firstNew = ctx.sessionManager.getBranch().length;
		this.#pending = () => {
			const later = ctx.sessionManager.getBranch().slice(firstNew);
			const kept = keepFrom ?? later.find((entry) => stepsOfEntries([entry]).length > 0)?.id;
			return { summary, details, firstKeptEntryId: kept ?? null };
		};
		this.#hooks.push(
			// After an overflow, pi retries only if the compaction is its own doing.
			pi.on("turn_end", (event, { signal }) => {
				if (event.outcome === "error" && !signal?.aborted) return undefined;
				// The old context may have left no room for the reply.
				const { message, toolResults, entries, messageEntryId } = event;
				const isCutOff = message.role === "assistant" && message.stopReason === "length" && toolResults.length === 0;
				if (!isCutOff) return this.#atBoundary(event);
				return { ...this.#atBoundary({ ...event, entries: [...entries, withdraw(messageEntryId)] }), continue: true };
			}),
			pi.on("agent_before_settle", (event) => this.#pending && { ...this.#atBoundary(event), continue: true }),
			pi.on("agent_settled", () => this.#done.reject(new Cancelled())),
			// Another extension's hook may have overridden ours.
			pi.on("session_compact", async ({ compactionEntry }) => {
				if (dataOf(RECORD_MESSAGE, compactionEntry)?.id !== id) return;
				pi.appendEntry("handoff-card", { version: FORMAT_VERSION, id });
				this.#end();
				// The job now steers held input in, and pi is about to look for that.
				await tick();
			}),
		);
		this.#decided.resolve();
		await Promise.all([this.#done.promise, ctx.isIdle() && this.#makeChance(ctx)]);
		this.#signal.throwIfAborted();
	}

	/** What pi's compaction hook is to return. */
	compaction({ preparation }: SessionBeforeCompactEvent): CompactionResult | undefined {
		const replacement = this.#pending?.();
		if (!replacement) return undefined;
		// An id that no entry has keeps none.
		const firstKeptEntryId = replacement.firstKeptEntryId ?? "none";
		return { ...replacement, firstKeptEntryId, tokensBefore: preparation.tokensBefore };
	}

	/** What a hook is to return at the end of a turn that another follows. Nothing, if pi's compaction hook is next. */
	betweenTurns(event: BoundaryState, ctx: ExtensionContext): BoundaryResult | undefined {
		const messages = event.context.contextMessages;
		const isHookNext = isOverThreshold(this.#pi, ctx, messages) && canCompact(this.#pi, ctx, messages);
		return isHookNext ? undefined : this.#atBoundary(event);
	}

	async #makeChance(ctx: ExtensionContext): Promise<void> {
		if (canCompact(this.#pi, ctx)) await new Promise((onComplete) => ctx.compact({ onComplete, onError: onComplete }));
		if (this.#pending) await runEmpty(this.#pi);
	}

	#atBoundary({ entries }: BoundaryState): BoundaryResult | undefined {
		const replacement = this.#pending?.();
		if (!replacement) return undefined;
		this.#end();
		const data = { version: FORMAT_VERSION, id: replacement.details.id };
		return {
			entries: [
				...entries,
				{ type: "compaction", ...replacement },
				{ type: "custom", customType: "handoff-card", data },
			],
		};
	}

	#end(): void {
		for (const off of this.#hooks.splice(0)) off();
		this.#pending = undefined;
		this.#decided.resolve();
		this.#done.resolve();
	}
}
