/** The owner of a session's one handoff in progress. This is all that triggers and features see of the core. */

import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { loadNow } from "../../shared/lazy.ts";
import { Cancelled } from "../../shared/model/reply.ts";
import { type Message, save } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import type { Gates, Inbox } from "../inbox/inbox.ts";
import { processSlot } from "../support/process-slot.ts";
import { recoverThinking } from "../support/session-model.ts";
import type { Job } from "./job.ts";
import { Busy, type Destination, type Participant, type Phase, type Request } from "./request.ts";
import { claim, hostCanSwitch, onRetryCancelled } from "./run.ts";

const crossing = processSlot<Job>("crossing");

export class Handoffs {
	readonly #pi: ExtensionAPI;
	readonly #inbox: Inbox;
	readonly #inPlace: () => Promise<Destination>;
	readonly #participants: Participant[] = [];
	#job: Job | undefined;
	#canSwitch: Promise<boolean> | undefined;
	/** Whether the latest handoff delivered its brief. */
	#outcome = Promise.resolve(false);
	#isClosed = false;

	/** `inPlace` is where a handoff goes if it cannot leave. */
	constructor(pi: ExtensionAPI, inbox: Inbox, inPlace: () => Promise<Destination>) {
		this.#pi = pi;
		this.#inbox = inbox;
		this.#inPlace = inPlace;
		this.#job = crossing.take();
		this.#watchSession();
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
	async start(ctx: ExtensionContext, request: Request): Promise<Job> {
		const { planJob, performHandoff } = await loadNow(() => import("./perform.ts"));
		const here = await loadNow(this.#inPlace);
		if (this.#isClosed) throw new Cancelled();
		this.#canSwitch ??= hostCanSwitch(this.#pi, ctx);
		const canSwitch = await this.#canSwitch;
		if (this.#isClosed) throw new Cancelled();
		if (this.job) throw new Busy("A handoff is already in progress; /handoff --cancel stops it.");
		const [pi, inbox, participants] = [this.#pi, this.#inbox, this.#participants];
		const job = planJob({ pi, inbox, participants, canSwitch, here }, ctx, request);
		this.#job = job;
		this.#outcome = performHandoff(job, ctx);
		return job;
	}

	/** The handoff, if it is at a point where the session must not get this message. */
	holderOf(message: Message): ReturnType<Gates["holder"]> {
		const { job } = this;
		// An extension's input is held even while waiting, or its loop would never let the handoff begin.
		if (!job || (job.phase === "waiting" && message.byUser && job.run !== "stopped")) return undefined;
		return { id: job.plan.id, onHeld: () => job.show() };
	}

	async cancel(ctx: ExtensionCommandContext): Promise<void> {
		const { job } = this;
		if (!job) return tell(ctx, "No handoff is in progress.");
		if (job.phase === "switching") throw new Error("It is too late to cancel: the brief is being delivered.");
		job.endEarly(ctx, new Cancelled());
		if (job.run === "stopped") await ctx.waitForIdle();
	}

	/** Takes the context of the command that `requestCommand` sent. */
	async claim(ctx: ExtensionCommandContext): Promise<void> {
		claim(this.#pi, ctx);
		if (this.job) await this.waitForHandoff(ctx);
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

	/** The events of the session that concern a handoff in progress, and what is recovered when it opens. */
	#watchSession(): void {
		const pi = this.#pi;
		pi.on("session_start", ({ reason }, ctx) => {
			recoverThinking(pi, ctx.sessionManager.getBranch());
			this.#inbox.recover(ctx, reason === "fork");
		});

		// The log would not show this stop, and the request would pass for one that is still open.
		onRetryCancelled(pi, (ctx) => {
			save(pi, "handoff-stopped", {});
			if (this.phase === "waiting") this.job?.endEarly(ctx, new Cancelled());
		});

		/** The job whose own switch has been let through. */
		let switching: Job | undefined;
		/** Going elsewhere cancels a handoff, unless its own switch is under way: two at once would corrupt both. */
		const beforeLeaving = (_event: unknown, ctx: ExtensionContext): { cancel: true } | undefined => {
			const { job } = this;
			const isDelivering =
				job?.phase === "switching" && (job === switching || job.plan.destination.audience === "here");
			if (job?.phase === "crossing" || isDelivering) return { cancel: true };
			if (job?.phase === "switching") switching = job;
			else job?.endEarly(ctx, new Cancelled(), true);
			return undefined;
		};
		pi.on("session_before_switch", beforeLeaving);
		pi.on("session_before_fork", beforeLeaving);
		pi.on("session_before_tree", beforeLeaving);

		pi.on("session_shutdown", ({ reason }, ctx) => {
			const { job } = this;
			const isSwitching = job?.phase === "switching" && job.plan.destination.audience === "successor";
			if (isSwitching && (reason === "new" || reason === "resume")) {
				job.enter("crossing");
				crossing.put(job);
			} else job?.endEarly(ctx, new Cancelled(), true);
			this.#isClosed = true;
			this.#inbox.close(reason === "quit", this.job?.plan.id);
		});
	}
}
