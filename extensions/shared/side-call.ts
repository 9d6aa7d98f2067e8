/** One question to a model outside the session's own loop, with the user's retry settings and the cost in pi's totals. */
import { type AssistantMessage, contentText, retryAssistantCall, uuidv7 } from "@earendil-works/pi-ai";
import { type ExtensionAPI, type ExtensionContext, SettingsManager } from "@earendil-works/pi-coding-agent";
import type { ModelChoice } from "./models.ts";
import { faultOf, MAX_ATTEMPTS } from "./reply.ts";

const PREVIEW_INTERVAL_MS = 80;

export interface SideCall extends ModelChoice {
	/** Names the usage entry. */
	kind: string;
	system: string;
	/** Builds the request within `scale` times its usual size; the scale shrinks after an overflow. */
	prompt: (scale: number) => string;
	judge?: typeof faultOf;
	signal: AbortSignal | undefined;
	onText: (text: string) => void;
}

export async function sideCall(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	call: SideCall,
): Promise<{ text: string; cost: number }> {
	const settings = SettingsManager.inMemory(pi.getSettings());
	const { model, level, signal } = call;
	let cost = 0;
	let scale = 1;
	let shownAt = 0;

	async function request(): Promise<AssistantMessage> {
		const stream = ctx.modelRegistry.streamSimple(
			model,
			{ systemPrompt: call.system, messages: [{ role: "user", content: call.prompt(scale), timestamp: Date.now() }] },
			{
				...settings.getProviderRetrySettings(),
				signal,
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
		cost += usage.cost.total;
		return reply;
	}

	for (let attempt = 1; ; attempt++) {
		const reply = await retryAssistantCall(request, settings.getRetrySettings(), signal);
		signal?.throwIfAborted();
		const fault = (call.judge ?? faultOf)(reply);
		if (!fault) return { text: contentText(reply.content).trim(), cost };
		if (!fault.retry || attempt === MAX_ATTEMPTS) throw new Error(fault.reason);
		if (reply.stopReason === "error" || reply.stopReason === "length") scale /= 2;
	}
}
