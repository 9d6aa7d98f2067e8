/**
 * The handoff in progress: its phase and its cancellation.
 *
 * - waiting: the session goes on, and a person's input goes to it.
 * - writing: the brief is being made. All input is held from here on.
 * - switching: the brief is being delivered, and other extensions may veto a switch.
 * - crossing: the parent is shut down and the successor is not ready, so pi must not be touched.
 */
import { Cancelled } from "../../shared/model/reply.ts";
import type { JobProgress, Phase, Plan } from "./request.ts";

export class Job {
	readonly plan: Plan;
	/** Resolves once a hook or a tool that started the job may return. Rejects if the job ends before that. */
	readonly takenOver: Promise<void>;
	readonly #takeOver = Promise.withResolvers<void>();
	readonly #ended = new AbortController();
	readonly #missedCommands: string[] = [];
	readonly #show: (progress: Omit<JobProgress, "held">) => void;
	#phase: Phase = "waiting";
	#detail = "";
	#hasTakenOver = false;

	constructor(plan: Plan, show: (progress: Omit<JobProgress, "held">) => void) {
		this.plan = plan;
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

	/** Shows the progress again, if there is a session to show it in. */
	refresh(): void {
		if (this.#phase !== "crossing") this.#report();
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
		this.#show({ plan: this.plan, phase: this.#phase, detail: this.#detail, failure });
	}
}
