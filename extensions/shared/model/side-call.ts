/**
 * One question to a model that the user named, outside the session's loop. Other extensions' hooks do not apply. pi's
 * settings for retries and timeouts do, and the cost joins pi's totals.
 */
import {
	type AssistantMessage,
	clampThinkingLevel,
	contentText,
	retryAssistantCall,
	uuidv7,
} from "@earendil-works/pi-ai";
import { type ExtensionAPI, type ExtensionContext, SettingsManager } from "@earendil-works/pi-coding-agent";
import type { ModelChoice } from "./models.ts";
import { thinkingRoom } from "./models.ts";
import { Attempts, type Form, type Reply } from "./reply.ts";

const PREVIEW_INTERVAL_MS = 80;
/** The longest wait that a timer takes. pi uses it where its timeout is turned off. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

export interface SideCall extends ModelChoice {
	/** Names the usage entry. */
	kind: string;
	system: string;
	/** Builds the request within `scale` times its usual size; the scale shrinks after an overflow. */
	prompt: (scale: number) => string;
	form?: Form;
	signal: AbortSignal | undefined;
	onText: (text: string) => void;
}

export async function sideCall(pi: ExtensionAPI, ctx: ExtensionContext, call: SideCall): Promise<Reply> {
	const settings = SettingsManager.inMemory(pi.getSettings());
	const retry = settings.getProviderRetrySettings();
	const { model, signal } = call;
	// With no level, a provider would use its own default, which can be a long think.
	const level = call.level ?? clampThinkingLevel(model, "off");
	const attempts = new Attempts(call.form);
	let shownAt = 0;

	async function request(prompt: string): Promise<AssistantMessage> {
		const stream = ctx.modelRegistry.streamSimple(
			model,
			{ systemPrompt: call.system, messages: [{ role: "user", content: prompt, timestamp: Date.now() }] },
			{
				...retry,
				timeoutMs: retry.timeoutMs ?? (settings.getHttpIdleTimeoutMs() || NO_TIMEOUT_MS),
				websocketConnectTimeoutMs: settings.getWebSocketConnectTimeoutMs(),
				signal,
				maxTokens: Math.min(model.maxTokens, attempts.outputLimit(thinkingRoom(pi, model, level))),
				reasoning: level === "off" ? undefined : level,
				// Nothing reads this prompt again, and writing it to the cache costs extra.
				cacheRetention: "none",
				sessionId: uuidv7(),
				transport: settings.getTransport(),
			},
		);
		for await (const event of stream) {
			if (event.type !== "text_delta" || signal?.aborted || Date.now() - shownAt < PREVIEW_INTERVAL_MS) continue;
			shownAt = Date.now();
			call.onText(contentText(event.partial.content));
		}
		const reply = await stream.result();
		signal?.throwIfAborted();
		const { provider, usage } = reply;
		if (usage.totalTokens > 0) pi.appendUsage({ kind: call.kind, provider, model: reply.model, usage });
		return reply;
	}

	for (;;) {
		const prompt = call.prompt(attempts.scale);
		const reply = await retryAssistantCall(() => request(prompt), settings.getRetrySettings(), signal);
		signal?.throwIfAborted();
		const outcome = attempts.take(reply);
		if (outcome instanceof Error) throw outcome;
		if (outcome !== "retry") return outcome;
	}
}
