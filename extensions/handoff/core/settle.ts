/** How a job waits for the agent's run to end, and ends it where that loses nothing. */
import type { BoundaryState, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Cancelled } from "../../shared/model/reply.ts";
import type { Job } from "./job.ts";
import { abortRun, canStopRun, requestCommand } from "./run.ts";

/** How often another extension may start a run again after it was stopped, before the handoff gives up. */
const MOST_RESTARTS = 100;
export const THE_RUN = "the run to end";

/** An abort drops the messages that extensions have queued. pi shows only the next one, and only at a boundary. */
export function hasQueuedResult({ context }: BoundaryState): boolean {
	return context.pendingMessages.some(({ role }) => role === "custom");
}

/** Ends the run so that the handoff can go on, if that loses nothing. */
export function stopRun(job: Job, ctx: ExtensionContext): void {
	if (ctx.isIdle() || ctx.signal?.aborted || !canStopRun(ctx)) return;
	job.run = "stopped";
	const typed = ctx.ui.getEditorText();
	abortRun(job.home.pi, ctx);
	// The terminal UI has now put its queued messages ahead of the half-typed text.
	const merged = ctx.ui.getEditorText();
	if (merged === typed) return;
	ctx.ui.setEditorText(typed);
	job.home.inbox.holdQueued(job.plan.id, typed.trim() ? merged.slice(0, -typed.length) : merged);
	job.show();
}

/**
 * Lets the agent finish its answer. Another extension could prolong the run for ever, so a further turn is stopped as
 * it starts. By then the message that began it is safe, whereas an earlier abort would drop it.
 */
export function waitForAnswer(job: Job, ctx: ExtensionContext): Promise<ExtensionCommandContext> {
	let hasAnswered = false;
	const hooks = [
		job.home.pi.on("agent_end", ({ messages }) => {
			const last = messages.at(-1);
			hasAnswered = last?.role === "assistant" && last.stopReason === "stop";
		}),
		job.home.pi.on("turn_start", (_event, turn) => {
			if (hasAnswered) stopRun(job, turn);
			hasAnswered = false;
		}),
	];
	return settle(job, ctx).finally(() => {
		for (const off of hooks) off();
	});
}

/**
 * Ends the run once this turn's results are saved; a tool's `terminate` does not, if another tool was called too.
 * If messages are queued that would be lost, the agent answers them first.
 */
export function endAfterThisTurn(job: Job, ctx: ExtensionContext): Promise<ExtensionCommandContext> {
	const off = job.home.pi.on("turn_end", (event, turn) => {
		off();
		if (!hasQueuedResult(event)) stopRun(job, turn);
		if (job.run !== "stopped" && !job.signal.aborted) job.enter("waiting", THE_RUN);
	});
	return waitForAnswer(job, ctx).finally(off);
}

/**
 * Resolves, once no run is going, to a context that can switch sessions. A job that began in a tool or a hook has to
 * request one, and inside `agent_settled`, or `pi -p` exits first.
 */
export async function settle(job: Job, ctx: ExtensionContext): Promise<ExtensionCommandContext> {
	const { pi, canSwitch } = job.home;
	const { promise, resolve, reject } = Promise.withResolvers<ExtensionCommandContext>();
	// In a host that cannot switch sessions, `waitForIdle` returns at once.
	const command = "waitForIdle" in ctx && (canSwitch || ctx.isIdle()) ? (ctx as ExtensionCommandContext) : undefined;
	let settles = 0;
	const hooks = [
		pi.on("agent_settled", ({ aborted }) => {
			if (aborted && job.run !== "stopped") reject(new Cancelled());
			else if (++settles > MOST_RESTARTS) reject(new Error("another extension keeps starting runs"));
			else if (!command) requestCommand(pi, resolve);
		}),
		// A run that an extension starts from `agent_settled` comes before anything that waits for pi to be idle.
		pi.on("turn_start", (_event, turn) => {
			if (settles > 0 && job.run === "stopped") stopRun(job, turn);
		}),
	];
	job.signal.addEventListener("abort", () => reject(job.signal.reason));
	command?.waitForIdle().then(() => resolve(command), reject);
	const settled = await promise.finally(() => {
		for (const off of hooks) off();
	});
	job.signal.throwIfAborted();
	job.run = "untouched";
	return settled.isIdle() ? settled : waitForAnswer(job, settled);
}
