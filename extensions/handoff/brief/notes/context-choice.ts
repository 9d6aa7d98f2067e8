/** Whether the agent should write on its full context, which is best and cheapest only while the provider has it cached. */
import { type Api, getPromptCacheTtlMs, type Model } from "@earendil-works/pi-ai";
import { type ExtensionContext, estimateTokens } from "@earendil-works/pi-coding-agent";
import type { AgentMessage } from "../../../shared/steps.ts";
import { condensedBudget } from "./condense.ts";

const ASSUMED_TTL_MS = 5 * 60_000;
/** pi's own margin of 4,096 tokens, and room for the notes. */
const REPLY_ROOM = 8000;
/** A thinking budget that pi has to clamp changes the request, which misses the cache. */
const THINKING_ROOM = 16_384;

export function fullContextSuits(ctx: ExtensionContext, model: Model<Api>, messages: AgentMessage[]): boolean {
	const usage = ctx.getContextUsage();
	const estimate = messages.reduce((sum, message) => sum + estimateTokens(message), 0);
	const size = Math.max(estimate, usage?.tokens ?? 0);
	const isAdaptive = model.compat && "forceAdaptiveThinking" in model.compat && model.compat.forceAdaptiveThinking;
	const hasBudget = model.api === "anthropic-messages" && !isAdaptive && ctx.thinkingLevel !== "off";
	if (size + REPLY_ROOM + (hasBudget ? THINKING_ROOM : 0) > (usage?.contextWindow ?? Number.POSITIVE_INFINITY))
		return false;
	return size <= condensedBudget(model) || cacheIsWarm(ctx, model);
}

/** An estimate: the last reply used the cache, nothing has changed the prompt since, and its lifetime is not over. */
function cacheIsWarm(ctx: ExtensionContext, selected: Model<Api>): boolean {
	let warmedAt = 0;
	const edited = new Set<string>();
	for (const entry of ctx.sessionManager.getBranch().reverse()) {
		if (["compaction", "branch_summary", "model_change", "thinking_level_change"].includes(entry.type)) return false;
		if (entry.type === "usage" && entry.kind === "cache_warm")
			warmedAt = Math.max(warmedAt, Date.parse(entry.timestamp));
		if (entry.type === "context_edit") edited.add(entry.targetId);
		// Edits to entries after the last reply, such as those of a cancelled handoff, leave the cached prefix alone.
		if (edited.delete(entry.id) || entry.type !== "message" || entry.message.role !== "assistant") continue;
		const { provider, model: id, stopReason, usage, timestamp } = entry.message;
		if (stopReason === "error" || stopReason === "aborted") continue;
		const model = ctx.modelRegistry.find(provider, id);
		const isSameModel = selected.api === "pi-virtual" || (provider === selected.provider && id === selected.id);
		if (!model || !isSameModel || edited.size > 0 || usage.cacheRead + usage.cacheWrite === 0) return false;
		return Date.now() - Math.max(warmedAt, timestamp) < (getPromptCacheTtlMs(model, undefined) ?? ASSUMED_TTL_MS);
	}
	return false;
}
