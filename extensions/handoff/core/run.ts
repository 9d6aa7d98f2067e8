/** How to abort and start runs and send oneself a command, each with the rule of pi's or its host's behind it. */
import { isRetryableAssistantError } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { TRIGGER_MESSAGE } from "../../shared/session/stored.ts";
import { withdraw } from "../notes/turns.ts";

export const COMMAND_DESCRIPTION = "Hand this session off to a fresh one, with a brief";
/** The argument with which a job sends itself `/handoff`. */
export const CLAIM_ARGUMENT = "--settled";
const PI_TITLES = ["pi", "pi-rpc"];
/** Who waits for the context of the command that was sent last. */
const claimants = new WeakMap<ExtensionAPI, (ctx: ExtensionCommandContext) => void>();

/** Only the terminal UI gives queued messages back when a run is stopped. Elsewhere they would vanish. */
export function canStopRun(ctx: ExtensionContext): boolean {
	return ctx.mode === "tui" || !ctx.hasPendingMessages();
}

/**
 * Aborts the run, and withdraws the empty reply that pi then logs, which would read as the user's Esc.
 *
 * Node's fetch keeps an abort's error for as long as the request lives. That error's stack refers to the session, and
 * the session to the request, so every session of a relay would stay in memory. Without a stack there is no such loop.
 */
export function abortRun(pi: ExtensionAPI, ctx: ExtensionContext): void {
	const hooks = [
		pi.on("turn_end", ({ entries, messageEntryId, outcome, toolResults }) =>
			outcome === "completed" || toolResults.length > 0
				? undefined
				: { entries: [...entries, withdraw(messageEntryId)] },
		),
		pi.on("agent_settled", () => {
			for (const off of hooks) off();
		}),
	];
	const limit = Error.stackTraceLimit;
	Error.stackTraceLimit = 0;
	ctx.abort();
	Error.stackTraceLimit = limit;
}

/** A run that is stopped before its request. It gives a turn's end, and makes pi write a session's file. */
export function runEmpty(pi: ExtensionAPI): Promise<void> {
	return new Promise((resolve) => {
		const hooks = [
			pi.on("turn_start", (_event, ctx) => abortRun(pi, ctx)),
			// The terminal would say "Operation aborted".
			pi.on("message_end", ({ message }) =>
				message.role === "assistant"
					? { message: { ...message, stopReason: "stop", errorMessage: undefined } }
					: undefined,
			),
			pi.on("turn_end", ({ entries, messageEntryId }) => ({ entries: [...entries, withdraw(messageEntryId)] })),
			pi.on("agent_settled", () => {
				for (const off of hooks) off();
				resolve();
			}),
		];
		pi.sendMessage({ customType: TRIGGER_MESSAGE, content: "(No request.)", display: false }, { triggerTurn: true });
	});
}

/** `pi -p` exits when a command returns, so there this lasts as long as the run. */
export async function sendPrompt(pi: ExtensionAPI, ctx: ExtensionCommandContext, text: string): Promise<void> {
	const started = Promise.withResolvers<void>();
	const off = ctx.hasUI ? undefined : pi.on("agent_start", () => started.resolve());
	pi.sendUserMessage(text, { deliverAs: "followUp" });
	if (!off) return;
	await started.promise.finally(off);
	await ctx.waitForIdle();
}

/**
 * Esc while pi waits to retry is no abort in the terminal. It shows only in that pi has withdrawn the failed reply after
 * `agent_end`, as it does for a retry, and then settles without one.
 */
export function onRetryCancelled(pi: ExtensionAPI, listener: (ctx: ExtensionContext) => void): void {
	let failure: { id: string | undefined; nextEntry: number } | undefined;
	pi.on("agent_end", ({ messages }, { sessionManager }) => {
		const last = messages.at(-1);
		const entries = last?.role === "assistant" && isRetryableAssistantError(last) && sessionManager.getEntries();
		failure = entries
			? { id: entries.findLast(({ type }) => type === "message")?.id, nextEntry: entries.length }
			: undefined;
	});
	pi.on("agent_settled", (_event, ctx) => {
		const since = failure ? ctx.sessionManager.getEntries().slice(failure.nextEntry) : [];
		if (since.some((entry) => entry.type === "context_edit" && entry.targetId === failure?.id)) listener(ctx);
		failure = undefined;
	});
}

/** pi renames clashing commands, so find ours by its description. */
export function commandName(pi: ExtensionAPI, description = COMMAND_DESCRIPTION): string {
	return pi.getCommands().find((command) => command.description === description)?.name ?? "handoff";
}

/**
 * pi-acp, which connects editors to pi, shows no draft and reopens a thread's first session. Its one sign is that it
 * starts pi without themes.
 */
export function isInEditor({ mode }: ExtensionContext): boolean {
	return mode === "rpc" && process.argv.includes("--no-themes");
}

/** pi gives a context that can switch sessions to commands only, so this sends one. `claim` passes its context on. */
export function requestCommand(pi: ExtensionAPI, claimant: (ctx: ExtensionCommandContext) => void): void {
	claimants.set(pi, claimant);
	pi.sendUserMessage(`/${commandName(pi)} ${CLAIM_ARGUMENT}`, { expandPromptTemplates: true });
}

export function claim(pi: ExtensionAPI, ctx: ExtensionCommandContext): void {
	claimants.get(pi)?.(ctx);
	claimants.delete(pi);
}

/**
 * A program that embeds pi need not let it switch sessions, and its refusal can look like a success or a veto. One that
 * can switch announces it to extensions first. They hear of this trial too, so pi's own program is spared it.
 */
export async function hostCanSwitch(pi: ExtensionAPI, ctx: ExtensionContext): Promise<boolean> {
	if (ctx.mode === "tui") return true;
	const command = await new Promise<ExtensionCommandContext>((resolve) => requestCommand(pi, resolve));
	if (PI_TITLES.includes(process.title)) {
		// pi's own session refuses this. In a subagent's within the same process, it succeeds and does nothing.
		return command.navigateTree("no-such-entry").then(
			() => false,
			() => true,
		);
	}
	let wasAnnounced = false;
	const off = pi.on("session_before_fork", () => {
		wasAnnounced = true;
		return { cancel: true };
	});
	await command.fork("no-such-entry").catch(() => {});
	off();
	return wasAnnounced;
}
