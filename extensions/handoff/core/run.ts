/** A handoff's dealings with the agent's run: stopping it, and waiting until pi has settled. */
import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Cancelled } from "../../shared/reply.ts";
import { hold } from "./held.ts";
import type { Host, Job } from "./job.ts";

export const COMMAND_DESCRIPTION = "Hand this session off to a fresh one, with a brief";
/** The argument with which a job sends itself `/handoff`. */
export const CLAIM_ARGUMENT = "--settled";

/** Only the terminal UI gives queued messages back when a run is stopped. Elsewhere they would vanish. */
export function canStopRun(ctx: ExtensionContext): boolean {
	return ctx.mode === "tui" || !ctx.hasPendingMessages();
}

/**
 * Node's fetch keeps an abort's error for as long as the request lives. That error's stack refers to the session, and
 * the session to the request, so every session of a relay would stay in memory. Without a stack there is no such loop.
 */
export function abortRun(ctx: ExtensionContext): void {
	const limit = Error.stackTraceLimit;
	Error.stackTraceLimit = 0;
	ctx.abort();
	Error.stackTraceLimit = limit;
}

/** Ends the run for a handoff, and holds the messages that were queued for it. */
export function stopRun(host: Host, job: Job, ctx: ExtensionContext): void {
	if (ctx.isIdle() || ctx.signal?.aborted || !canStopRun(ctx)) return;
	job.run = "stopped";
	const typed = ctx.ui.getEditorText();
	abortRun(ctx);
	// The terminal UI has now put its queued messages ahead of the half-typed text.
	const merged = ctx.ui.getEditorText();
	if (merged === typed) return;
	ctx.ui.setEditorText(typed);
	const text = typed.trim() ? merged.slice(0, -typed.length) : merged;
	hold(host, job, ctx, { text: text.trim(), images: [], byUser: true });
}

/**
 * Resolves, once no run is going, to a context that can switch sessions. pi gives those to commands only, so a job
 * that began in a tool or a hook dispatches one. It has to do so inside `agent_settled`, or `pi -p` exits first.
 */
export async function settle(host: Host, job: Job, ctx: ExtensionContext): Promise<ExtensionCommandContext> {
	const { pi } = host;
	const { signal } = job.ended;
	const { promise, resolve, reject } = Promise.withResolvers<ExtensionCommandContext>();
	const isCommand = "waitForIdle" in ctx;
	const off = pi.on("agent_settled", ({ aborted }) => {
		if (aborted && job.run !== "stopped") reject(new Cancelled());
		else if (!isCommand) pi.sendUserMessage(`/${commandName(pi)} ${CLAIM_ARGUMENT}`, { expandPromptTemplates: true });
	});
	signal.addEventListener("abort", () => reject(signal.reason));
	job.claim = resolve;
	if (isCommand) {
		const command = ctx as ExtensionCommandContext;
		command.waitForIdle().then(() => resolve(command), reject);
	}
	const settled = await promise.finally(off);
	signal.throwIfAborted();
	job.run = "untouched";
	return settled.isIdle() ? settled : settle(host, job, settled);
}

/** Beside another extension's `/handoff`, pi numbers both. */
function commandName(pi: ExtensionAPI): string {
	return pi.getCommands().find(({ description }) => description === COMMAND_DESCRIPTION)?.name ?? "handoff";
}

export { Cancelled };
