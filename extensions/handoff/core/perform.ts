/** `performHandoff`, which every way in calls: wait for the run, write the notes, save the brief, switch. */
import { randomUUID } from "node:crypto";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { stepsOfMessages } from "../../shared/steps.ts";
import { tell } from "../../shared/tell.ts";
import { buildBrief, withModel } from "../brief/build.ts";
import { heldFor, save } from "../brief/journal.ts";
import { writeInLoop } from "../brief/notes/agent-writer.ts";
import { composeAsk, type Notes } from "../brief/notes/ask.ts";
import { writeAside } from "../brief/notes/model-writer.ts";
import { openSuccessor } from "../destinations/new-session.ts";
import { checkLimits, isByUser } from "../relay/limits.ts";
import { cancelOnEscape, showJob } from "../views/progress.ts";
import { endHandoff } from "./early-end.ts";
import type { Host, Job, Request } from "./job.ts";
import { type Plan, planHandoff } from "./plan.ts";
import { Cancelled, settle, stopRun } from "./run.ts";

/**
 * Throws at once, with nothing changed, if the request is refused. Otherwise resolves as soon as a hook may let the
 * run go on: to true if the handoff has taken it over. `host.done` resolves at the very end.
 */
export function performHandoff(host: Host, ctx: ExtensionContext, request: Request): Promise<boolean> {
	if (host.state.job) throw new Error("A handoff is already in progress; /handoff --cancel stops it.");
	const plan = planHandoff(host.pi, ctx, request);
	checkLimits(host, ctx, request);
	const id = request.resume?.id ?? randomUUID();
	const held = heldFor(id, ctx.sessionManager.getEntries());
	const job: Job = { id, request, ended: new AbortController(), held, missed: [], run: "untouched" };
	const takenOver = Promise.withResolvers<boolean>();
	host.done = carryOut(host, job, ctx, plan, () => takenOver.resolve(true)).then(
		() => true,
		(error) => {
			if (host.state.job === job) endHandoff(host, ctx, error);
			takenOver.resolve(false);
			return false;
		},
	);
	return takenOver.promise;
}

async function carryOut(
	host: Host,
	job: Job,
	first: ExtensionContext,
	plan: Plan,
	onTakenOver: () => void,
): Promise<void> {
	const { pi } = host;
	const { request } = job;
	let ctx = first;
	const enter = (phase: "waiting" | "writing" | "switching"): void => {
		job.ended.signal.throwIfAborted();
		host.state = { phase, job };
		showJob(ctx, host.state);
	};

	if (request.origin === "command" && !ctx.isIdle()) {
		enter("waiting");
		tell(ctx, "The handoff will start when the current run ends.");
		ctx = await settle(host, job, ctx);
	} else if (request.origin === "tool") {
		enter("writing");
		// A tool's `terminate` alone does not stop a turn that called another tool too.
		const off = pi.on("turn_end", (_event, turn) => {
			off();
			stopRun(host, job, turn);
			if (job.run !== "stopped") enter("waiting");
		});
		ctx = await settle(host, job, ctx).finally(off);
	}

	enter("writing");
	if (plan.writer === "agent") onTakenOver();
	const notes = await writeNotes(host, job, ctx, plan);
	job.ended.signal.throwIfAborted();
	if (plan.writer !== "agent") stopRun(host, job, ctx);
	onTakenOver();

	const command = await settle(host, job, ctx);
	// Writing the notes may have used up a relay's budget.
	checkLimits(host, command, request);
	const brief = request.resume
		? { ...request.resume, setup: withModel(request.resume.setup, plan) }
		: await buildBrief(pi, command, job, plan, notes);
	enter("switching");
	if (!request.resume) save(pi, "handoff-brief", brief);
	if (!isByUser(request)) host.unattended++;
	await openSuccessor(host, job, command, brief);
}

async function writeNotes(
	host: Host,
	job: Job,
	ctx: ExtensionContext,
	{ writer, goal, template }: Plan,
): Promise<Notes> {
	if (writer === "none") return { text: job.request.notes ?? "", cost: 0 };
	const ask = composeAsk(goal, template);
	if (writer === "agent") return writeInLoop(host, job, ctx, ask);
	const steps = stepsOfMessages(ctx.sessionManager.buildSessionProjection().messages);
	const off = cancelOnEscape(ctx, () => endHandoff(host, ctx, new Cancelled()));
	const onText = (text: string): void => showJob(ctx, host.state, text);
	return writeAside(host.pi, ctx, { ...writer, steps, goal, ask, signal: job.ended.signal, onText }).finally(off);
}
