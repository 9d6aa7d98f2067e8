/**
 * The handoff in progress: all of its state, and how it ends. Its phases:
 *
 * - waiting: the session goes on, and a person's input goes to it.
 * - writing: the brief is being made. All input is held from here on.
 * - switching: the brief is being delivered, and other extensions may veto a switch.
 * - crossing: the parent is shut down and the successor is not ready, so pi must not be touched.
 */
import { addAbortListener } from "node:events";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Cancelled } from "../../shared/model/reply.ts";
import { tell } from "../../shared/tell.ts";
import { messageOf } from "../../shared/text/text.ts";
import type { Inbox } from "../inbox/inbox.ts";
import { ContextSwap } from "./context-swap.ts";
import { type Destination, type Participant, type Phase, type Plan, Refused } from "./request.ts";

/** The session in which a job begins. */
export interface Home {
	pi: ExtensionAPI;
	inbox: Inbox;
	participants: readonly Participant[];
	canSwitch: boolean;
	/** Where a handoff goes if it cannot leave. */
	here: Destination;
}

export class Job {
	readonly #ctx: ExtensionContext;
	readonly #takeOver = Promise.withResolvers<void>();
	readonly #ended = new AbortController();
	readonly #listeners: Disposable[] = [];
	#phase: Phase = "waiting";
	#detail = "";
	#hasTakenOver = false;

	readonly home: Home;
	readonly plan: Plan;
	readonly swap: ContextSwap;
	/** Resolves once a hook or a tool that started the job may return. Rejects if the job ends before that. */
	readonly takenOver: Promise<void> = this.#takeOver.promise;
	/** Aborted when the job ends early. Whatever resumes after a wait checks it before it touches pi again. */
	readonly signal: AbortSignal = this.#ended.signal;
	/** Commands that arrived while there was no session to run them in. */
	readonly missedCommands: string[] = [];
	/** "stopped": the job ended the agent's run. "compactable": its writer is failing, so pi may compact. */
	run: "untouched" | "stopped" | "compactable" = "untouched";

	constructor(home: Home, ctx: ExtensionContext, plan: Plan) {
		this.home = home;
		this.#ctx = ctx;
		this.plan = plan;
		this.swap = new ContextSwap(home.pi, this.signal);
		// A typed handoff has nobody who waits for this.
		this.takenOver.catch(() => {});
	}

	get phase(): Phase {
		return this.#phase;
	}

	enter(phase: Phase, detail = ""): void {
		this.signal.throwIfAborted();
		[this.#phase, this.#detail] = [phase, detail];
		this.#report();
	}

	takeOver(): void {
		this.#hasTakenOver = true;
		this.#takeOver.resolve();
	}

	/** Whoever stops the run or the compaction that waits for this job cancels the job too. */
	cancelOn(stop: AbortSignal | undefined): void {
		const cancel = (): void => {
			if (this.run === "stopped") return;
			this.run = "stopped";
			this.endEarly(this.#ctx, new Cancelled());
		};
		if (stop) this.#listeners.push(addAbortListener(stop, cancel));
	}

	/** Shows the progress again, if there is a session to show it in. */
	show(): void {
		if (this.#phase !== "crossing") this.#report();
	}

	/** Ends the job, which has delivered its brief. */
	finish(): void {
		const isShown = this.#phase !== "crossing" && this.#phase !== "over";
		this.#phase = "over";
		for (const listener of this.#listeners) listener[Symbol.dispose]();
		if (isShown) this.#report();
	}

	/**
	 * Tells the user why the handoff ended, and gives held input back. It does all that at once, while `ctx` is still
	 * valid. `isLeaving` means that the session is going away.
	 */
	endEarly(ctx: ExtensionContext, cause: unknown, isLeaving = false): void {
		const { phase, plan, home } = this;
		if (phase === "over") return;
		this.#phase = "over";
		this.#ended.abort(new Cancelled());
		this.#takeOver.reject(cause);
		if (phase === "crossing") return void console.error(`Handoff failed: ${messageOf(cause)}`);

		// Held input belongs to a saved brief, and comes along when that is resumed.
		const isSaved = (phase === "switching" && plan.destination.audience === "successor") || plan.saved !== undefined;
		const advice = isSaved ? "\n/handoff --resume opens the saved brief." : "";
		const isFailure = !(cause instanceof Cancelled || cause instanceof Refused);
		const failure = isFailure ? `Handoff failed: ${messageOf(cause)}${advice}` : undefined;
		this.#report(failure);
		if (failure) tell(ctx, failure, "error");
		else if (cause instanceof Cancelled) tell(ctx, `Handoff cancelled.${advice}`);

		const workGoesOn = !ctx.isIdle() && this.run !== "stopped" && (plan.inFlight || !this.#hasTakenOver);
		if (isSaved) home.inbox.draft(plan.id);
		else if (workGoesOn && !isLeaving) void home.inbox.deliver(plan.id);
		else home.inbox.returnToEditor(plan.id, ctx);
	}

	#report(failure?: string): void {
		const { plan, phase, home } = this;
		const progress = { plan, phase, detail: this.#detail, held: home.inbox.heldBy(plan.id), failure };
		for (const participant of home.participants) participant.onProgress?.(progress, this.#ctx);
	}
}
