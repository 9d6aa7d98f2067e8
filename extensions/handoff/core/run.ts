/** How a handoff aborts runs, waits for them and sends itself a command, each with the rule of pi's behind it. */
import { isRetryableAssistantError } from "@earendil-works/pi-ai";
import type {
	BoundaryState,
	ExtensionAPI,
	ExtensionCommandContext,
	ExtensionContext,
} from "@earendil-works/pi-coding-agent";
import { Cancelled } from "../../shared/model/reply.ts";
import { TRIGGER_MESSAGE } from "../../shared/session/stored.ts";
import { withdraw } from "../notes/own-turn.ts";

export const COMMAND_DESCRIPTION = "Hand this session off to a fresh one, with a brief";
/** The argument with which a job sends itself `/handoff`. */
export const CLAIM_ARGUMENT = "--settled";
/** How often another extension may start a run again after it was stopped, before the handoff gives up. */
const MOST_RESTARTS = 100;

/** Only the terminal UI gives queued messages back when a run is stopped. Elsewhere they would vanish. */
export function canStopRun(ctx: ExtensionContext): boolean {
	return ctx.mode === "tui" || !ctx.hasPendingMessages();
}

/** An abort drops the messages that extensions have queued. pi shows only the next one, and only at a boundary. */
export function hasQueuedResult({ context }: BoundaryState): boolean {
	return context.pendingMessages.some(({ role }) => role === "custom");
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

/** One job's dealings with the agent's runs. */
export class RunControl {
	readonly #pi: ExtensionAPI;
	readonly #signal: AbortSignal;
	/** In a host that cannot switch sessions, `waitForIdle` returns at once. */
	readonly #canWait: boolean;
	readonly #onQueued: (text: string) => void;
	/** "stopped": the job ended the run. "compactable": its writer is failing, so pi may compact. */
	#state: "untouched" | "stopped" | "compactable" = "untouched";
	#claim: ((ctx: ExtensionCommandContext) => void) | undefined;

	/** `onQueued` gets the messages that were queued for a run that is stopped. */
	constructor(pi: ExtensionAPI, signal: AbortSignal, canWait: boolean, onQueued: (text: string) => void) {
		this.#pi = pi;
		this.#signal = signal;
		this.#canWait = canWait;
		this.#onQueued = onQueued;
	}

	get isStopped(): boolean {
		return this.#state === "stopped";
	}

	get isCompactionAllowed(): boolean {
		return this.#state === "compactable";
	}

	allowCompaction(isAllowed: boolean): void {
		this.#state = isAllowed ? "compactable" : "untouched";
	}

	/** Ends the writer's turn, because the job was cancelled. */
	cancel(ctx: ExtensionContext): void {
		this.#state = "stopped";
		if (!ctx.isIdle() && !ctx.signal?.aborted) abortRun(this.#pi, ctx);
	}

	/** Ends the run so that the handoff can go on, if that loses nothing. */
	stop(ctx: ExtensionContext): void {
		if (ctx.isIdle() || ctx.signal?.aborted || !canStopRun(ctx)) return;
		this.#state = "stopped";
		const typed = ctx.ui.getEditorText();
		abortRun(this.#pi, ctx);
		// The terminal UI has now put its queued messages ahead of the half-typed text.
		const merged = ctx.ui.getEditorText();
		if (merged === typed) return;
		ctx.ui.setEditorText(typed);
		this.#onQueued(typed.trim() ? merged.slice(0, -typed.length) : merged);
	}

	/**
	 * Lets the agent finish its answer. Another extension could prolong the run for ever, so a further turn is stopped as
	 * it starts. By then the message that began it is safe, whereas an earlier abort would drop it.
	 */
	waitForAnswer(ctx: ExtensionContext): Promise<ExtensionCommandContext> {
		let hasAnswered = false;
		const hooks = [
			this.#pi.on("agent_end", ({ messages }) => {
				const last = messages.at(-1);
				hasAnswered = last?.role === "assistant" && last.stopReason === "stop";
			}),
			this.#pi.on("turn_start", (_event, turn) => {
				if (hasAnswered) this.stop(turn);
				hasAnswered = false;
			}),
		];
		return this.settle(ctx).finally(() => {
			for (const off of hooks) off();
		});
	}

	/**
	 * Ends the run once this turn's results are saved; a tool's `terminate` does not, if another tool was called too.
	 * If messages are queued that would be lost, `onGoingOn` is called and the agent answers them first.
	 */
	endAfterThisTurn(ctx: ExtensionContext, onGoingOn: () => void): Promise<ExtensionCommandContext> {
		const off = this.#pi.on("turn_end", (event, turn) => {
			off();
			if (!hasQueuedResult(event)) this.stop(turn);
			if (!this.isStopped && !this.#signal.aborted) onGoingOn();
		});
		return this.waitForAnswer(ctx).finally(off);
	}

	/**
	 * Resolves, once no run is going, to a context that can switch sessions. pi gives those to commands only, so a job
	 * that began in a tool or a hook dispatches one. It has to do so inside `agent_settled`, or `pi -p` exits first.
	 */
	async settle(ctx: ExtensionContext): Promise<ExtensionCommandContext> {
		const pi = this.#pi;
		const { promise, resolve, reject } = Promise.withResolvers<ExtensionCommandContext>();
		const command =
			"waitForIdle" in ctx && (this.#canWait || ctx.isIdle()) ? (ctx as ExtensionCommandContext) : undefined;
		let settles = 0;
		const hooks = [
			pi.on("agent_settled", ({ aborted }) => {
				if (aborted && !this.isStopped) reject(new Cancelled());
				else if (++settles > MOST_RESTARTS) reject(new Error("another extension keeps starting runs"));
				else if (!command) pi.sendUserMessage(`/${commandName(pi)} ${CLAIM_ARGUMENT}`, { expandPromptTemplates: true });
			}),
			// A run that an extension starts from `agent_settled` comes before anything that waits for pi to be idle.
			pi.on("turn_start", (_event, turn) => {
				if (settles > 0 && this.isStopped) this.stop(turn);
			}),
		];
		this.#signal.addEventListener("abort", () => reject(this.#signal.reason));
		this.#claim = resolve;
		command?.waitForIdle().then(() => resolve(command), reject);
		const settled = await promise.finally(() => {
			for (const off of hooks) off();
		});
		this.#signal.throwIfAborted();
		this.#state = "untouched";
		return settled.isIdle() ? settled : this.waitForAnswer(settled);
	}

	/** Takes the context of the command that `settle` dispatched. */
	claim(ctx: ExtensionCommandContext): void {
		this.#claim?.(ctx);
	}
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

export class Host {
	readonly #pi: ExtensionAPI;
	#canSwitch: Promise<boolean> | undefined;
	#claim: ((ctx: ExtensionCommandContext) => void) | undefined;

	constructor(pi: ExtensionAPI) {
		this.#pi = pi;
	}

	/** A program that embeds pi need not let it switch sessions. Every such request then succeeds, and does nothing. */
	canSwitch(ctx: ExtensionContext): Promise<boolean> {
		this.#canSwitch ??= ctx.mode === "tui" ? Promise.resolve(true) : this.#refusesNonsense();
		return this.#canSwitch;
	}

	/** Returns whether the command is the one that was sent from here. */
	claim(ctx: ExtensionCommandContext): boolean {
		const claim = this.#claim;
		this.#claim = undefined;
		claim?.(ctx);
		return claim !== undefined;
	}

	async #refusesNonsense(): Promise<boolean> {
		const command = await new Promise<ExtensionCommandContext>((resolve) => {
			this.#claim = resolve;
			this.#pi.sendUserMessage(`/${commandName(this.#pi)} ${CLAIM_ARGUMENT}`, { expandPromptTemplates: true });
		});
		return command.navigateTree("no-such-entry").then(
			() => false,
			() => true,
		);
	}
}
