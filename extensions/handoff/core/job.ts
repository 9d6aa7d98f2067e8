/**
 * The handoff in progress: its phase, the input that it holds, and its cancellation.
 *
 * - waiting: the session goes on, and a person's input goes to it.
 * - writing: the brief is being made. All input is held from here on.
 * - switching: the brief is saved, and other extensions may veto the switch.
 * - crossing: the parent is shut down and the successor is not ready, so pi must not be touched.
 */
import { Cancelled } from "../../shared/reply.ts";
import type { Message } from "../../shared/stored.ts";
import type { JobProgress, Phase, Plan } from "./request.ts";

export class Job {
	readonly plan: Plan;
	/** Resolves once a hook or a tool that started the job may return. Rejects if the job ends before that. */
	readonly takenOver: Promise<void>;
	readonly #takeOver = Promise.withResolvers<void>();
	readonly #ended = new AbortController();
	readonly #held: Message[];
	readonly #heldWhileCrossing: Message[] = [];
	readonly #missedCommands: string[] = [];
	readonly #show: (progress: JobProgress) => void;
	#phase: Phase = "waiting";
	#detail = "";
	#hasTakenOver = false;

	constructor(plan: Plan, held: Message[], show: (progress: JobProgress) => void) {
		this.plan = plan;
		this.#held = held;
		this.#show = show;
		this.takenOver = this.#takeOver.promise;
		// A typed handoff has nobody who waits for this.
		this.takenOver.catch(() => {});
	}

	get phase(): Phase {
		return this.#phase;
	}

	/** Aborted when the job ends early. Whatever resumes after a wait checks it before it touches pi again. */
	get signal(): AbortSignal {
		return this.#ended.signal;
	}

	get held(): readonly Message[] {
		return this.#held;
	}

	/** The part of `held` that came when there was no session to save it in. */
	get heldWhileCrossing(): readonly Message[] {
		return this.#heldWhileCrossing;
	}

	/** Commands that arrived while there was no session to run them in. */
	get missedCommands(): readonly string[] {
		return this.#missedCommands;
	}

	get hasTakenOver(): boolean {
		return this.#hasTakenOver;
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

	/** Returns whether the message is new. An extension's loop sends the same nudge after every run. */
	hold(message: Message): boolean {
		if (!message.byUser && this.#held.some(({ text }) => text === message.text)) return false;
		this.#held.push(message);
		if (this.#phase === "crossing") this.#heldWhileCrossing.push(message);
		else this.#report();
		return true;
	}

	missCommand(command: string): void {
		this.#missedCommands.push(command);
	}

	/** Ends the job, which has delivered its brief. */
	finish(): void {
		const canShow = this.#phase !== "crossing";
		this.#phase = "over";
		if (canShow) this.#report();
	}

	/** Ends the job without a delivery. `failure` is for the screen. */
	abandon(cause: unknown, failure?: string): void {
		const canShow = this.#phase !== "crossing";
		this.#phase = "over";
		this.#ended.abort(new Cancelled());
		this.#takeOver.reject(cause);
		if (canShow) this.#report(failure);
	}

	#report(failure?: string): void {
		this.#show({ plan: this.plan, phase: this.#phase, detail: this.#detail, held: this.#held, failure });
	}
}
