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
 */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { sessionModel } from "../../shared/models.ts";
import { NoUsableReply, type Reply } from "../../shared/reply.ts";
import { stepsOfMessages } from "../../shared/steps.ts";
import { save } from "../../shared/stored.ts";
import { tell } from "../../shared/tell.ts";
import { buildBrief, type Notes, recordBudget, reopenBrief } from "../brief/build.ts";
import { writeInLoop } from "../brief/notes/agent-writer.ts";
import { Ask } from "../brief/notes/ask.ts";
import type { CacheState } from "../brief/notes/cache-state.ts";
import { writeAside } from "../brief/notes/model-writer.ts";
import type { Attachment } from "../brief/record/state.ts";
import type { Inbox } from "../inbox/inbox.ts";
import type { Job } from "./job.ts";
import type { Participant } from "./request.ts";
import { hasQueuedResult, type RunControl } from "./run.ts";

const THE_RUN = "the run to end";

export interface Handoff {
	pi: ExtensionAPI;
	job: Job;
	run: RunControl;
	inbox: Inbox;
	participants: readonly Participant[];
	cache: CacheState;
}

export async function performHandoff(handoff: Handoff, first: ExtensionContext): Promise<void> {
	const { pi, job, run, inbox, participants } = handoff;
	const { plan } = job;
	const { destination } = plan;

	// Wait.
	let ctx = await waitForRun(handoff, first);
	const attachments = await prepare(handoff, ctx);
	// A participant may have waited, and a run begun meanwhile.
	ctx = await waitForRun(handoff, ctx);
	if (plan.timing === "after this turn") {
		job.takeOver();
		ctx = await run.endAfterThisTurn(ctx, () => job.enter("waiting", THE_RUN));
	}

	// Write.
	job.enter("writing");
	const notes = await writeNotes(handoff, ctx);
	const command = await run.settle(ctx);
	for (const participant of participants) participant.check?.(plan, command);

	// Build.
	const brief = plan.saved
		? reopenBrief(pi, plan.saved, plan.successor)
		: await buildBrief(pi, command, { ...plan, ...destination, notes, attachments });
	job.signal.throwIfAborted();

	// Deliver.
	if (destination.leaves) {
		if (!plan.saved) save(pi, "handoff-brief", brief);
		job.enter("switching");
	}
	const additions = participants.flatMap((participant) => participant.beforeDelivery?.(plan, command) ?? []);
	const parentFile = command.sessionManager.getSessionFile();
	await destination.deliver({
		ctx: command,
		brief,
		start: plan.start || !command.hasUI,
		ready: () => inbox.ready(),
		held: () => (destination.leaves ? inbox.heldBy(plan.id) : []),
		prepareSuccessor: (successor) => Object.assign({}, successor.arrival, ...additions.map((add) => add(successor))),
		arrive(next) {
			job.finish();
			inbox.draft(plan.id, parentFile);
			for (const missed of job.missedCommands)
				tell(next, `Not run, as the session was switching: ${missed}`, "warning");
		},
	});
}

async function waitForRun({ job, run }: Handoff, ctx: ExtensionContext): Promise<ExtensionContext> {
	if (job.plan.timing !== "after the run" || ctx.isIdle()) return ctx;
	job.enter("waiting", THE_RUN);
	tell(ctx, "The handoff will start when the current run ends.");
	return run.waitForAnswer(ctx);
}

async function prepare({ job, participants }: Handoff, ctx: ExtensionContext): Promise<Attachment[]> {
	const { plan, signal } = job;
	const attachments: Attachment[] = [];
	job.enter("writing");
	for (const participant of participants) {
		const added = await participant.prepare?.({ ctx, plan, signal, waitFor: (what) => job.enter("waiting", what) });
		signal.throwIfAborted();
		attachments.push(...(added ?? []));
	}
	return attachments;
}

/** When this resolves, a run that was going has been stopped. */
async function writeNotes({ pi, job, run, cache }: Handoff, ctx: ExtensionContext): Promise<Notes> {
	const { plan, signal } = job;
	const { writer, destination, goalAuthor, successor } = plan;
	const budget = recordBudget(pi, successor ?? sessionModel(ctx));
	const ask = new Ask({ ...plan, ...destination, isUsersGoal: goalAuthor === "user", cwd: ctx.cwd, budget });
	const read = ({ text, cost }: Reply): Notes => ({ ...ask.read(text), cost });
	if (writer === "agent") {
		// The turn can only begin once the hook that started the job has returned.
		job.takeOver();
		return writeInLoop(pi, ctx, {
			ask,
			cache,
			signal,
			hasWork: plan.inFlight,
			mustGoOn: hasQueuedResult,
			onWritten: () => run.stop(ctx),
			onCancelled: () => run.cancel(ctx),
			// A handoff that took the place of a compaction falls back to it.
			onFailing: (isFailing) => run.allowCompaction(isFailing && plan.timing === "now"),
		}).then(read, withAdvice);
	}
	let notes: Notes = { text: plan.notes, cost: 0 };
	if (writer !== "none") {
		const steps = stepsOfMessages(ctx.sessionManager.buildSessionProjection().messages);
		const prompt = (most: number): string => ask.withTranscript(steps, most);
		const onText = (text: string): void => job.enter("writing", text);
		notes = await writeAside(pi, ctx, { ...writer, prompt, signal, onText }).then(read, withAdvice);
		signal.throwIfAborted();
	}
	run.stop(ctx);
	job.takeOver();
	return notes;
}

function withAdvice(error: unknown): never {
	throw error instanceof NoUsableReply ? new Error(`${error.message}\n/handoff --writer none needs no model.`) : error;
}
