/**
 * `performHandoff`, which every way in ends up in: wait, write, build, deliver.
 *
 * pi forces a switch of sessions to go back and forth, so here is the whole sequence:
 * 1. The parent saves the brief, since a successor has no file until its first message.
 * 2. The destination asks pi to switch. Other extensions may veto; `handoffs.ts` vetoes any second switch.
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

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { sessionModel } from "../../shared/model/models.ts";
import { NoUsableReply, type Reply } from "../../shared/model/reply.ts";
import { stepsOfMessages } from "../../shared/session/steps.ts";
import { save } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import { writeInLoop } from "../notes/agent-writer.ts";
import { Ask } from "../notes/ask.ts";
import { writeAside } from "../notes/model-writer.ts";
import { asSeen } from "../record/seen.ts";
import type { Attachment } from "../record/state.ts";
import { messagesWithoutStruck } from "../record/struck.ts";
import { buildBrief, type Notes, recordBudget, reopenBrief } from "./build.ts";
import { type Home, Job } from "./job.ts";
import { planHandoff } from "./plan.ts";
import { type Delivery, movesOn, type Request } from "./request.ts";
import { abortRun } from "./run.ts";
import { endAfterThisTurn, hasQueuedResult, settle, stopRun, THE_RUN, waitForAnswer } from "./settle.ts";

const CANNOT_SWITCH = "This program does not let pi switch sessions";

/** Throws, with nothing changed, if the request is refused at once. */
export function planJob(home: Home, ctx: ExtensionContext, given: Request): Job {
	const { pi, inbox, participants, canSwitch, here } = home;
	const mustStay = given.destination.audience === "successor" && !canSwitch;
	if (mustStay && given.destination.cwd) throw new Error(`${CANNOT_SWITCH}; --stay saves one to open later.`);
	if (mustStay) tell(ctx, `${CANNOT_SWITCH}, so the handoff happens in this one.`);
	const possible = mustStay ? { ...given, destination: here } : given;
	const request = participants.reduce((each, { adjust }) => adjust?.(each, ctx) ?? each, possible);
	const plan = planHandoff(pi, ctx, request);
	for (const participant of participants) participant.check?.(plan, ctx);
	if (plan.resume) inbox.reopen(plan.id, ctx);
	return new Job(home, ctx, plan);
}

/** Resolves to whether the brief was delivered. The job reports its own failure. */
export async function performHandoff(job: Job, ctx: ExtensionContext): Promise<boolean> {
	try {
		await handOff(job, ctx);
	} catch (error) {
		job.endEarly(ctx, error);
		return false;
	}
	// If no successor has taken over, the session goes on, and gets what was sent meanwhile.
	if (job.phase !== "over") {
		job.finish();
		void job.home.inbox.deliver(job.plan.id);
	}
	return true;
}

async function handOff(job: Job, first: ExtensionContext): Promise<void> {
	const { plan } = job;
	let ctx = await waitForRun(job, first);
	const attachments = await prepare(job, ctx);
	// A participant may have waited, and a run begun meanwhile.
	ctx = await waitForRun(job, ctx);

	const { deliver, deliverInRun } = plan.destination;
	if (deliverInRun && !ctx.isIdle() && (plan.start || !ctx.hasUI)) {
		job.cancelOn(ctx.signal);
		const notes = await writeInRun(job, ctx);
		const delivered = deliverInRun(await build(job, ctx, notes, attachments));
		// A hook that started the job may be the one to give pi the brief.
		await Promise.race([delivered, job.swap.decided]);
		job.takeOver();
		return delivered;
	}

	if (plan.timing === "after this turn") {
		job.takeOver();
		ctx = await endAfterThisTurn(job, ctx);
	}
	const notes = await writeNotes(job, ctx, () => stopRun(job, ctx), hasQueuedResult);
	job.takeOver();
	const delivery = await build(job, await settle(job, ctx), notes, attachments);
	if (movesOn(plan.destination)) job.enter("switching");
	await deliver(delivery);
}

/** Leaves the run waiting: at the end of the turn that wrote the notes or called the tool, or else in the job's hook. */
async function writeInRun(job: Job, ctx: ExtensionContext): Promise<Notes> {
	const { writer, timing, inFlight } = job.plan;
	const isTool = timing === "after this turn";
	let isWritten = false;
	const notes = writeNotes(job, ctx, () => {
		isWritten = true;
	});
	if (writer !== "agent" && !isTool) return notes;
	// This hook has to follow the writer's.
	const paused = job.swap.pause(() => isWritten || writer !== "agent", inFlight);
	job.takeOver();
	return (await Promise.all([notes, paused]))[0];
}

async function build<Context extends ExtensionContext>(
	job: Job,
	ctx: Context,
	notes: Notes,
	attachments: Attachment[],
): Promise<Delivery<Context>> {
	const { plan, swap } = job;
	const { pi, inbox, participants } = job.home;
	const { audience } = plan.destination;
	for (const participant of participants) participant.check?.(plan, ctx);
	const brief = plan.saved
		? reopenBrief(pi, plan.saved, plan.successor)
		: await buildBrief(job, ctx, notes, attachments);
	job.signal.throwIfAborted();

	if (audience === "successor" && !plan.saved) save(pi, "handoff-brief", brief);
	const additions = participants.flatMap((participant) => participant.beforeDelivery?.(plan, ctx) ?? []);
	const parentFile = ctx.sessionManager.getSessionFile();
	return {
		ctx,
		swap,
		brief,
		start: plan.start || !ctx.hasUI,
		ready: () => inbox.ready(),
		held: () => (movesOn(plan.destination) ? inbox.heldBy(plan.id) : []),
		prepareSuccessor: (successor) => Object.assign({}, successor.arrival, ...additions.map((add) => add(successor))),
		arrive(next) {
			const held = inbox.heldBy(plan.id);
			job.finish();
			if (audience === "here") inbox.release(plan.id, "drafted");
			else inbox.draft(plan.id, parentFile);
			for (const missed of job.missedCommands)
				tell(next, `Not run, as the session was switching: ${missed}`, "warning");
			return held;
		},
	};
}

async function waitForRun(job: Job, ctx: ExtensionContext): Promise<ExtensionContext> {
	if (job.plan.timing !== "after the run" || ctx.isIdle()) return ctx;
	job.enter("waiting", THE_RUN);
	tell(ctx, "The handoff will start when the current run ends.");
	return waitForAnswer(job, ctx);
}

async function prepare(job: Job, ctx: ExtensionContext): Promise<Attachment[]> {
	const { plan, signal, home } = job;
	const attachments: Attachment[] = [];
	const waitFor = (what: string): void => job.enter("waiting", what);
	const stayHere = (heldBy: string): void => {
		Object.assign(plan, { destination: home.here, omit: undefined, heldBy });
	};
	job.enter("writing");
	for (const participant of home.participants) {
		const added = await participant.prepare?.({ ctx, plan, signal, waitFor, stayHere });
		signal.throwIfAborted();
		attachments.push(...(added ?? []));
	}
	return attachments;
}

/** `onWritten` is called where a run that is going can still be steered. */
async function writeNotes(
	job: Job,
	ctx: ExtensionContext,
	onWritten: () => void,
	mustGoOn: typeof hasQueuedResult = () => false,
): Promise<Notes> {
	const { plan, signal } = job;
	const { pi } = job.home;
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
			signal,
			hasWork: plan.inFlight,
			mustGoOn,
			onWritten,
			onCancelled() {
				job.run = "stopped";
				if (!ctx.isIdle() && !ctx.signal?.aborted) abortRun(pi, ctx);
			},
			// A handoff that took the place of a compaction falls back to it.
			onFailing(isFailing) {
				job.run = isFailing && plan.timing === "now" ? "compactable" : "untouched";
			},
		}).then(read, withAdvice);
	}
	let notes: Notes = { text: plan.notes, cost: 0 };
	if (writer !== "none") {
		const manager = ctx.sessionManager;
		const messages = messagesWithoutStruck(manager.buildSessionProjection().messages, manager.getBranch());
		const { steps } = asSeen(pi, stepsOfMessages(messages));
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
