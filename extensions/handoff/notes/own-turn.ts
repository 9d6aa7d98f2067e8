/**
 * A question to the session's model, asked as a turn of the session's own loop. Only there do the prompt cache, pi's
 * retries and timeouts, and other extensions' redactions and headers all apply. The question replaces or extends the
 * outgoing request and is never logged, and each reply is withdrawn from the context as it ends.
 *
 * The hooks exist only meanwhile, because pi rebuilds the context for each turn that has one.
 */
import { type AssistantMessage, clampThinkingLevel, contentText, type ModelThinkingLevel } from "@earendil-works/pi-ai";
import type {
	BoundaryResult,
	BoundaryState,
	ExtensionAPI,
	ExtensionContext,
	SessionBoundaryDraft,
} from "@earendil-works/pi-coding-agent";
import { thinkingRoom } from "../../shared/model/models.ts";
import { Attempts, Cancelled, type Form, type Reply } from "../../shared/model/reply.ts";
import type { AgentMessage } from "../../shared/session/steps.ts";
import { TRIGGER_MESSAGE } from "../../shared/session/stored.ts";
import { lowerThinking } from "../support/session-model.ts";
import { alternateRoles, isTrigger, withoutLeftovers } from "./outgoing.ts";
import { ownTurns, standIn, withdraw } from "./turns.ts";

export interface OwnTurn {
	/**
	 * Builds the request from the messages that every `context` handler has let through. `material` is what those
	 * handlers left of the text below. Returning nothing gives up, and lets the session's request go out as it is.
	 */
	request: (messages: AgentMessage[], attempt: Attempts, material?: string) => AgentMessage[] | undefined;
	/** Text from outside the session. It is logged as a hidden message, so that redactions reach it. Needs an idle pi. */
	material?: string;
	form: Form;
	/** Whether a retry would get another request than the last, which is then worth trying if that one is refused. */
	hasFallback?: () => boolean;
	/** The thinking level to ask for, or nothing for the session's own. By default it is the lowest. */
	level?: (attempt: Attempts, hasNewPrompt: boolean) => ModelThinkingLevel | undefined;
	/** Told `true` after an error that only pi's own retry can get past, and `false` when it does retry. */
	onFailing?: (isFailing: boolean) => void;
	/**
	 * Called once. At a `boundary` it may return more entries, and whether the run continues; it may also start another
	 * turn. There is none if the run ended between two requests, `request` gave up, or a later turn displaced this one.
	 */
	onEnd: (outcome: Reply | Error, boundary?: BoundaryState) => Ending | Promise<Ending>;
}
type Ending = BoundaryResult | undefined;

/** A whole request that stands apart from the session's prompt and tools. */
export function standaloneRequest(system: string, text: string): AgentMessage[] {
	return [
		{ role: "system", content: system, timestamp: Date.now() },
		{ role: "user", content: [{ type: "text", text }], timestamp: Date.now() },
	];
}

/** The name of the limit on output, as each provider spells it. */
const OUTPUT_LIMIT = /^max_?(output|completion)?_?tokens$/i;

/** pi has no such option for a turn. In a provider's payload the limit is at the top, or in a group of settings. */
function limitOutput(payload: unknown, most: number): void {
	for (const part of [payload, ...Object.values(payload ?? {})] as Record<string, unknown>[]) {
		for (const [key, value] of Object.entries(part instanceof Object ? part : {})) {
			if (OUTPUT_LIMIT.test(key) && typeof value === "number") part[key] = Math.min(value, most);
		}
	}
}

/** Takes the next request of the run that is going, or else starts a run. Aborting that run cancels the turn. */
export function startOwnTurn(pi: ExtensionAPI, ctx: ExtensionContext, turn: OwnTurn): void {
	ownTurns.get(pi)?.();
	ownTurns.set(pi, () => void end(new Error("a handoff took the turn")));
	const trigger = {
		customType: TRIGGER_MESSAGE,
		content: turn.material ?? "(A handoff was started here.)",
		display: false,
	};
	const firstEntry = ctx.sessionManager.getBranch().length;
	const attempts = new Attempts(turn.form);
	/** The turn in progress is ours. One that was already going when this began is not. */
	let isAsking = false;
	let hasEnded = false;
	/** The reply that the stand-in has replaced. */
	let replaced: AssistantMessage | undefined;
	let outputLimit = Number.POSITIVE_INFINITY;
	let failure: Error | undefined;
	/** If pi cannot save a message, as on a full disk, it reports that in one more reply and skips `turn_end`. */
	let lastError = "the run ended early";
	let restoreThinking: (() => void) | undefined;

	function chooseThinking(hasNewPrompt = false): void {
		const lowest = ctx.model && clampThinkingLevel(ctx.model, "off");
		const level = turn.level ? turn.level(attempts, hasNewPrompt) : lowest;
		if (level && !restoreThinking) restoreThinking = lowerThinking(pi, level);
	}

	function releaseThinking(): void {
		const restore = restoreThinking;
		restoreThinking = undefined;
		restore?.();
	}

	async function end(
		outcome: Reply | Error,
		boundary?: BoundaryState,
		reply: SessionBoundaryDraft[] = [],
	): Promise<Ending> {
		// pi still calls a hook that was removed during the event.
		if (hasEnded) return undefined;
		hasEnded = true;
		for (const off of hooks) off();
		ownTurns.delete(pi);
		releaseThinking();
		const triggers = ctx.sessionManager
			.getBranch()
			.slice(firstEntry)
			.filter((entry) => entry.type === "custom_message" && entry.customType === TRIGGER_MESSAGE);
		const ending = await turn.onEnd(outcome, boundary);
		const withdrawn = [...reply, ...triggers.map(({ id }) => withdraw(id))];
		return { ...ending, entries: [...(boundary?.entries ?? []), ...withdrawn, ...(ending?.entries ?? [])] };
	}

	const hooks = [
		pi.on("turn_start", () => chooseThinking()),
		// This event comes after every extension's `context` handler, and after pi has read the thinking level.
		pi.on("context_with_system", ({ messages }, { model }) => {
			outputLimit = attempts.outputLimit(model ? thinkingRoom(pi, model, pi.getThinkingLevel()) : 0);
			releaseThinking();
			if (failure) turn.onFailing?.(false);
			failure = undefined;
			const context = withoutLeftovers(messages);
			const material = turn.material && contentText(messages.findLast(isTrigger)?.content ?? "");
			const request = turn.request(context, attempts, material);
			if (request) isAsking = true;
			else void end(new Error("its question was no longer in the context"));
			return { messages: alternateRoles(request ?? context) };
		}),
		pi.on("before_provider_request", ({ payload }) => (isAsking ? limitOutput(payload, outputLimit) : undefined)),
		pi.on("message_end", ({ message }) => {
			if (message.role === "system") chooseThinking(true);
			if (message.role === "assistant") lastError = message.errorMessage ?? lastError;
			if (!isAsking || message.role !== "assistant") return undefined;
			replaced = { ...message };
			return { message: standIn(pi, ctx, message) };
		}),
		pi.on("turn_end", (event, { signal }) => {
			const { message } = event;
			const isOurs = isAsking && message.role === "assistant";
			isAsking = false;
			const reply = isOurs ? [withdraw(event.messageEntryId)] : [];
			if (signal?.aborted) return end(new Cancelled(), event, reply);
			if (!isOurs) return undefined;
			const outcome = attempts.take(replaced ?? message, turn.hasFallback?.());
			if (outcome === "retry") return { entries: [...event.entries, ...reply], continue: true };
			if (!(outcome instanceof Error) || message.stopReason !== "error") return end(outcome, event, reply);
			// After an error pi decides whether to retry, and `agent_before_settle` follows if it does not.
			failure = outcome;
			turn.onFailing?.(true);
			return { entries: [...event.entries, ...reply] };
		}),
		pi.on("agent_before_settle", (event) => {
			if (failure) return end(failure, event);
			// pi continues only a context that does not end in a reply.
			const start: SessionBoundaryDraft[] = event.context.canContinue ? [] : [{ type: "custom_message", ...trigger }];
			return { entries: [...event.entries, ...start], continue: true };
		}),
		pi.on("agent_settled", ({ aborted }) => void end(aborted ? new Cancelled() : new Error(lastError))),
	];
	if (ctx.isIdle()) pi.sendMessage(trigger, { triggerTurn: true });
	// This may be the `turn_start` of the turn in question, which the hook above has missed.
	else chooseThinking();
}
