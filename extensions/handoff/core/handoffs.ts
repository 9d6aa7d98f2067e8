/** The owner of a session's one handoff in progress. This is all that triggers and features see of the core. */
import type {
	CompactionResult,
	ExtensionAPI,
	ExtensionCommandContext,
	ExtensionContext,
	SessionBeforeCompactEvent,
} from "@earendil-works/pi-coding-agent";
import { loadNow } from "../../shared/lazy.ts";
import { Cancelled } from "../../shared/model/reply.ts";
import { allOf, type Message, save } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import { messageOf } from "../../shared/text/text.ts";
import { freshUnsentBrief, nameOfSuccessor } from "../brief/journal.ts";
import type { Gates, Inbox } from "../inbox/inbox.ts";
import { type CacheState, watchCache } from "../notes/cache-state.ts";
import { processSlot } from "../support/process-slot.ts";
import { recoverThinking } from "../support/session-model.ts";
import type { ContextSwap } from "./context-swap.ts";
import type { Job } from "./job.ts";
import { Busy, type Destination, type Participant, type Phase, Refused, type Request } from "./request.ts";
import { Host, onRetryCancelled, RunControl } from "./run.ts";

const CANNOT_SWITCH = "This program does not let pi switch sessions";
const crossing = processSlot<Job>("crossing");

export class Handoffs {
	readonly #pi: ExtensionAPI;
	readonly #inbox: Inbox;
	readonly #host: Host;
	readonly #inPlace: () => Promise<Destination>;
	readonly #cache: CacheState;
	readonly #participants: Participant[] = [];
	#job: Job | undefined;
	#run: RunControl | undefined;
	#swap: ContextSwap | undefined;
	/** Whether the latest handoff delivered its brief. */
	#outcome = Promise.resolve(false);
	#isClosed = false;

	/** `inPlace` is where a handoff goes if it cannot leave. */
	constructor(pi: ExtensionAPI, inbox: Inbox, inPlace: () => Promise<Destination>) {
		this.#pi = pi;
		this.#inbox = inbox;
		this.#host = new Host(pi);
		this.#inPlace = inPlace;
		this.#cache = watchCache(pi);
		this.#job = crossing.take();
	}

	/** The handoff in progress. */
	get job(): Job | undefined {
		return this.#job?.phase === "over" ? undefined : this.#job;
	}

	get phase(): Phase | undefined {
		return this.job?.phase;
	}

	/** The session has shut down, so its `pi` and every `ctx` throw. */
	get isClosed(): boolean {
		return this.#isClosed;
	}

	join(participant: Participant): void {
		this.#participants.push(participant);
	}

	/** Resolves when the handoff has begun. Rejects, with nothing changed, if the request is refused at once. */
	async start(ctx: ExtensionContext, given: Request): Promise<Job> {
		const { Job } = await loadNow(() => import("./job.ts"));
		const { planHandoff } = await loadNow(() => import("./plan.ts"));
		const { performHandoff } = await loadNow(() => import("./perform.ts"));
		const { ContextSwap } = await loadNow(() => import("./context-swap.ts"));
		const here = await loadNow(this.#inPlace);
		const canSwitch = this.#isClosed || (await this.#host.canSwitch(ctx));
		if (this.#isClosed) throw new Cancelled();
		if (this.job) throw new Busy("A handoff is already in progress; /handoff --cancel stops it.");
		const [pi, inbox, participants] = [this.#pi, this.#inbox, this.#participants];
		const mustStay = given.destination.leaves && !canSwitch;
		if (mustStay && given.destination.cwd) throw new Error(`${CANNOT_SWITCH}; --stay saves one to open later.`);
		if (mustStay) tell(ctx, `${CANNOT_SWITCH}, so the handoff happens in this one.`);
		const possible = mustStay ? { ...given, destination: here } : given;
		const request = participants.reduce((each, { adjust }) => adjust?.(each, ctx) ?? each, possible);
		const plan = planHandoff(pi, ctx, request);
		for (const participant of participants) participant.check?.(plan, ctx);

		if (request.resume) inbox.reopen(plan.id, ctx);
		const job = new Job(plan, (progress) => {
			const held = inbox.heldBy(plan.id);
			for (const participant of participants) participant.onProgress?.({ ...progress, held }, ctx);
		});
		const run = new RunControl(pi, job.signal, canSwitch, (queued) => {
			inbox.holdQueued(plan.id, queued);
			job.refresh();
		});
		const swap = new ContextSwap(pi, job.signal);
		[this.#job, this.#run, this.#swap] = [job, run, swap];
		this.#outcome = performHandoff({ pi, job, run, swap, here, inbox, participants, cache: this.#cache }, ctx).then(
			() => {
				if (job.phase !== "over") this.#finishHere(job);
				return true;
			},
			(error) => {
				if (job.phase !== "over") this.endEarly(ctx, error);
				return false;
			},
		);
		return job;
	}

	/** The handoff, if it is at a point where the session must not get this message. */
	holderOf(message: Message): ReturnType<Gates["holder"]> {
		const { job } = this;
		// An extension's input is held even while waiting, or its loop would never let the handoff begin.
		if (!job || (job.phase === "waiting" && message.byUser && !this.#run?.isStopped)) return undefined;
		return { id: job.plan.id, onHeld: () => job.refresh() };
	}

	/** The compaction that a handoff in place has ready. */
	compaction(event: SessionBeforeCompactEvent): CompactionResult | undefined {
		return this.#swap?.compaction(event);
	}

	/** Whether a compaction would be wasted, or would pull the context from under the writer. */
	forestallsCompaction(inFlight: boolean): boolean {
		return this.phase === "waiting" ? !inFlight : !this.#run?.isCompactionAllowed;
	}

	async cancel(ctx: ExtensionCommandContext): Promise<void> {
		if (!this.job) return tell(ctx, "No handoff is in progress.");
		if (this.phase === "switching") throw new Error("It is too late to cancel: the brief is being delivered.");
		this.endEarly(ctx, new Cancelled());
		if (this.#run?.isStopped) await ctx.waitForIdle();
	}

	/** Takes the context of the command that a job sent itself. */
	async claim(ctx: ExtensionCommandContext): Promise<void> {
		if (this.#host.claim(ctx) || !this.job) return;
		this.#run?.claim(ctx);
		await this.waitForHandoff(ctx);
	}

	/**
	 * Keeps a command busy until the handoff is over, which `pi -p` needs and RPC clients expect. The terminal UI would
	 * meanwhile hide what the user submits, so there the command returns at once.
	 */
	async waitForHandoff(ctx: ExtensionCommandContext): Promise<void> {
		const { mode, hasUI } = ctx;
		if (mode === "tui" || (await this.#outcome) || hasUI || this.#isClosed) return;
		process.exitCode = 1;
		await ctx.waitForIdle();
	}

	/**
	 * Tells the user why the handoff ended, and gives held input back. It does all that at once, while `ctx` is still
	 * valid. `isLeaving` means that the session is going away.
	 */
	endEarly(ctx: ExtensionContext, cause: unknown, isLeaving = false): void {
		const { job } = this;
		if (!job) return;
		if (job.phase === "crossing") {
			job.abandon(cause);
			return void console.error(`Handoff failed: ${messageOf(cause)}`);
		}
		// Held input belongs to a saved brief, and comes along when that is resumed.
		const isSaved = (job.phase === "switching" && job.plan.destination.leaves) || job.plan.saved !== undefined;
		const advice = isSaved ? "\n/handoff --resume opens the saved brief." : "";
		const isFailure = !(cause instanceof Cancelled || cause instanceof Refused);
		const failure = isFailure ? `Handoff failed: ${messageOf(cause)}${advice}` : undefined;
		job.abandon(cause, failure);
		if (failure) tell(ctx, failure, "error");
		else if (cause instanceof Cancelled) tell(ctx, `Handoff cancelled.${advice}`);

		const workGoesOn = !ctx.isIdle() && !this.#run?.isStopped && (job.plan.inFlight || !job.hasTakenOver);
		if (isSaved) this.#inbox.draft(job.plan.id);
		else if (workGoesOn && !isLeaving) void this.#inbox.deliver(job.plan.id);
		else this.#inbox.returnToEditor(job.plan.id, ctx);
	}

	/** The session shuts down: for this handoff's own switch, or for something else that cancels it. */
	close(ctx: ExtensionContext, isOwnSwitch: boolean): void {
		const { job } = this;
		if (job?.plan.destination.leaves && isOwnSwitch) {
			job.enter("crossing");
			crossing.put(job);
		} else this.endEarly(ctx, new Cancelled(), true);
		this.#isClosed = true;
	}

	/** The brief went elsewhere and the session goes on, so it gets what was sent meanwhile. */
	#finishHere(job: Job): void {
		job.finish();
		void this.#inbox.deliver(job.plan.id);
	}
}

/** The session events that concern a handoff in progress, and what is recovered when a session opens. */
export function registerLifecycle(pi: ExtensionAPI, handoffs: Handoffs, inbox: Inbox): void {
	/** The job whose own switch has been let through. */
	let switching: Job | undefined;

	pi.on("session_start", ({ reason, previousSessionFile }, ctx) => {
		const branch = ctx.sessionManager.getBranch();
		recoverThinking(pi, branch);
		inbox.recover(ctx, reason === "fork");
		const brief = freshUnsentBrief(ctx);
		// Whoever comes straight from that draft knows.
		if (brief && !allOf("handoff-link", branch).some(({ path }) => path === previousSessionFile)) {
			tell(ctx, `The handoff to "${nameOfSuccessor(brief)}" was never sent. /handoff --resume reopens it.`, "warning");
		}
	});

	// The log would not show this stop, and the request would pass for one that is still open.
	onRetryCancelled(pi, (ctx) => {
		save(pi, "handoff-stopped", {});
		if (handoffs.phase === "waiting") handoffs.endEarly(ctx, new Cancelled());
	});

	/** Going elsewhere cancels a handoff, unless its own switch is under way: two at once would corrupt both. */
	function beforeLeaving(_event: unknown, ctx: ExtensionContext): { cancel: true } | undefined {
		const { job } = handoffs;
		const isDelivering = job?.phase === "switching" && (job === switching || job.plan.destination.audience === "here");
		if (job?.phase === "crossing" || isDelivering) return { cancel: true };
		if (job?.phase === "switching") switching = job;
		else handoffs.endEarly(ctx, new Cancelled(), true);
		return undefined;
	}
	pi.on("session_before_switch", beforeLeaving);
	pi.on("session_before_fork", beforeLeaving);
	pi.on("session_before_tree", beforeLeaving);

	pi.on("session_shutdown", ({ reason }, ctx) => {
		handoffs.close(ctx, handoffs.phase === "switching" && (reason === "new" || reason === "resume"));
		inbox.close(reason === "quit", handoffs.job?.plan.id);
	});
}
