/**
 * `performHandoff`, which every way in ends up in: wait, write, build, deliver.
 *
 * pi forces a switch of sessions to go back and forth, so here is the whole sequence:
 * 1. The parent saves the brief, since a successor has no file until its first message.
 * 2. The destination asks pi to switch. Other extensions may veto; `lifecycle.ts` vetoes any second switch.
 * 3. The parent shuts down, and the job is "crossing". Its `pi` and `ctx` throw from here on, but its `input` hook is
 *    still called, and holds what arrives.
 * 4. pi loads every extension anew. The successor's instance of this one adopts the job, and holds input too.
 * 5. The destination writes the record into the successor, and the participants add their entries.
 * 6. Every extension starts in the successor, and then `successor/arrival.ts` sets its model and tools.
 * 7. The parent's code gets the successor's context. The job is over, and the draft goes to the editor or the model.
 *
 * A handoff in place needs none of that. If the work is to go on, the run is not even stopped: it waits in one of pi's
 * hooks while the brief is built, and `context-swap.ts` gives pi the brief from there.
 */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { sessionModel } from "../../shared/model/models.ts";
import { NoUsableReply, type Reply } from "../../shared/model/reply.ts";
import { stepsOfMessages } from "../../shared/session/steps.ts";
import { save } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import type { Inbox } from "../inbox/inbox.ts";
import { writeInLoop } from "../notes/agent-writer.ts";
import { Ask } from "../notes/ask.ts";
import type { CacheState } from "../notes/cache-state.ts";
import { writeAside } from "../notes/model-writer.ts";
import type { Attachment } from "../record/state.ts";
import { messagesWithoutStruck } from "../record/struck.ts";
import { buildBrief, type Notes, recordBudget, reopenBrief } from "./build.ts";
import type { ContextSwap } from "./context-swap.ts";
import type { Job } from "./job.ts";
import type { Delivery, Destination, Participant } from "./request.ts";
import { hasQueuedResult, type RunControl } from "./run.ts";

const THE_RUN = "the run to end";

export interface Handoff {
	pi: ExtensionAPI;
	job: Job;
	run: RunControl;
	swap: ContextSwap;
	/** Where a participant may send the brief instead. */
	here: Destination;
	inbox: Inbox;
	participants: readonly Participant[];
	cache: CacheState;
}

export async function performHandoff(handoff: Handoff, first: ExtensionContext): Promise<void> {
	const { job, run } = handoff;
	const { plan } = job;

	let ctx = await waitForRun(handoff, first);
	const attachments = await prepare(handoff, ctx);
	// A participant may have waited, and a run begun meanwhile.
	ctx = await waitForRun(handoff, ctx);

	const { deliver, deliverInRun } = plan.destination;
	if (deliverInRun && !ctx.isIdle() && (plan.start || !ctx.hasUI)) {
		const notes = await writeInRun(handoff, ctx);
		const delivered = deliverInRun(await build(handoff, ctx, notes, attachments));
		// A hook that started the job may be the one to give pi the brief.
		await Promise.race([delivered, handoff.swap.decided]);
		job.takeOver();
		return delivered;
	}

	if (plan.timing === "after this turn") {
		job.takeOver();
		ctx = await run.endAfterThisTurn(ctx, () => job.enter("waiting", THE_RUN));
	}
	const notes = await writeNotes(handoff, ctx, hasQueuedResult, () => run.stop(ctx));
	job.takeOver();
	const delivery = await build(handoff, await run.settle(ctx), notes, attachments);
	if (plan.destination.leaves || plan.destination.audience === "here") job.enter("switching");
	await deliver(delivery);
}

/** Leaves the run waiting: at the end of the turn that wrote the notes or called the tool, or else in the job's hook. */
async function writeInRun(handoff: Handoff, ctx: ExtensionContext): Promise<Notes> {
	const { job, swap } = handoff;
	const { writer, timing, inFlight } = job.plan;
	const isTool = timing === "after this turn";
	let isWritten = false;
	const notes = writeNotes(
		handoff,
		ctx,
		() => false,
		() => {
			isWritten = true;
		},
	);
	if (writer !== "agent" && !isTool) return notes;
	// This hook has to follow the writer's.
	const paused = swap.pause(() => isWritten || writer !== "agent", inFlight);
	job.takeOver();
	return (await Promise.all([notes, paused]))[0];
}

async function build<Context extends ExtensionContext>(
	{ pi, job, swap, inbox, participants }: Handoff,
	ctx: Context,
	notes: Notes,
	attachments: Attachment[],
): Promise<Delivery<Context>> {
	const { plan } = job;
	const { destination } = plan;
	const movesOn = destination.leaves || destination.audience === "here";
	for (const participant of participants) participant.check?.(plan, ctx);
	const order = { ...plan, ...destination, leaves: movesOn, withdrawn: swap.withdrawn, notes, attachments };
	const brief = plan.saved ? reopenBrief(pi, plan.saved, plan.successor) : await buildBrief(pi, ctx, order);
	job.signal.throwIfAborted();

	if (destination.leaves && !plan.saved) save(pi, "handoff-brief", brief);
	const additions = participants.flatMap((participant) => participant.beforeDelivery?.(plan, ctx) ?? []);
	const parentFile = ctx.sessionManager.getSessionFile();
	return {
		ctx,
		swap,
		brief,
		start: plan.start || !ctx.hasUI,
		ready: () => inbox.ready(),
		held: () => (movesOn ? inbox.heldBy(plan.id) : []),
		prepareSuccessor: (successor) => Object.assign({}, successor.arrival, ...additions.map((add) => add(successor))),
		arrive(next) {
			job.finish();
			if (destination.audience === "here") inbox.release(plan.id, "drafted");
			else inbox.draft(plan.id, parentFile);
			for (const missed of job.missedCommands)
				tell(next, `Not run, as the session was switching: ${missed}`, "warning");
		},
	};
}

async function waitForRun({ job, run }: Handoff, ctx: ExtensionContext): Promise<ExtensionContext> {
	if (job.plan.timing !== "after the run" || ctx.isIdle()) return ctx;
	job.enter("waiting", THE_RUN);
	tell(ctx, "The handoff will start when the current run ends.");
	return run.waitForAnswer(ctx);
}

async function prepare({ job, here, participants }: Handoff, ctx: ExtensionContext): Promise<Attachment[]> {
	const { plan, signal } = job;
	const attachments: Attachment[] = [];
	const waitFor = (what: string): void => job.enter("waiting", what);
	const stayHere = (heldBy: string): void => {
		Object.assign(plan, { destination: here, omit: undefined, heldBy });
	};
	job.enter("writing");
	for (const participant of participants) {
		const added = await participant.prepare?.({ ctx, plan, signal, waitFor, stayHere });
		signal.throwIfAborted();
		attachments.push(...(added ?? []));
	}
	return attachments;
}

/** `onWritten` is called where a run that is going can still be steered. */
async function writeNotes(
	{ pi, job, run, cache }: Handoff,
	ctx: ExtensionContext,
	mustGoOn: typeof hasQueuedResult,
	onWritten: () => void,
): Promise<Notes> {
	const { plan, signal } = job;
	const { writer, destination, goalAuthor, successor } = plan;
	const budget = recordBudget(pi, successor ?? sessionModel(ctx));
	const ask = new Ask({ ...plan, ...destination, isUsersGoal: goalAuthor === "user", cwd: ctx.cwd, budget });
	const read = ({ text, cost }: Reply): Notes => ({ ...ask.read(text), cost });
	job.enter("writing");
	if (writer === "agent") {
		// The turn can only begin once the hook that started the job has returned.
		job.takeOver();
		return writeInLoop(pi, ctx, {
			ask,
			cache,
			signal,
			hasWork: plan.inFlight,
			mustGoOn,
			onWritten,
			onCancelled: () => run.cancel(ctx),
			// A handoff that took the place of a compaction falls back to it.
			onFailing: (isFailing) => run.allowCompaction(isFailing && plan.timing === "now"),
		}).then(read, withAdvice);
	}
	let notes: Notes = { text: plan.notes, cost: 0 };
	if (writer !== "none") {
		const manager = ctx.sessionManager;
		const steps = stepsOfMessages(
			messagesWithoutStruck(manager.buildSessionProjection().messages, manager.getBranch()),
		);
		const prompt = (most: number): string => ask.withTranscript(steps, most);
		const onText = (text: string): void => job.enter("writing", text);
		notes = await writeAside(pi, ctx, { ...writer, prompt, form: ask.form, signal, onText }).then(read, withAdvice);
		signal.throwIfAborted();
	}
	onWritten();
	return notes;
}

function withAdvice(error: unknown): never {
	throw error instanceof NoUsableReply ? new Error(`${error.message}\n/handoff --writer none needs no model.`) : error;
}
