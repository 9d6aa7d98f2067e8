/** What pi's own compaction would do. pi does not export the functions that decide it, so these err towards "no". */
import {
	calculateContextTokens,
	type ExtensionAPI,
	type ExtensionContext,
	estimateTokens,
	SettingsManager,
	shouldCompact,
} from "@earendil-works/pi-coding-agent";
import { DENSEST, PI_MARGIN } from "../../shared/model/models.ts";
import type { AgentMessage } from "../../shared/session/steps.ts";
import { hasConversation } from "../brief/journal.ts";

const REPLY_SHARE = 0.1;

export function compactionSettings(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
): ReturnType<SettingsManager["getCompactionSettings"]> {
	return SettingsManager.inMemory(pi.getSettings()).getCompactionSettings(ctx.model);
}

/** pi's estimate, at four characters to a token. */
export function estimate(messages: AgentMessage[]): number {
	return messages.reduce((sum, message) => sum + (message.role === "system" ? 0 : estimateTokens(message)), 0);
}

/** pi keeps the latest messages. If nothing lies before them, it does not compact, and tells no hook. */
export function canCompact(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	messages = ctx.sessionManager.buildSessionProjection().messages,
): boolean {
	const spoken = messages.filter(({ role }) => role !== "system" && role !== "compactionSummary");
	return estimate(spoken.slice(1)) >= compactionSettings(pi, ctx).keepRecentTokens;
}

export function isOverThreshold(pi: ExtensionAPI, ctx: ExtensionContext, messages: AgentMessage[]): boolean {
	const window = ctx.model?.api === "pi-virtual" ? 0 : (ctx.model?.contextWindow ?? 0);
	return window > 0 && shouldCompact(estimate(messages), window, compactionSettings(pi, ctx));
}

/** pi keeps what it estimates as the latest 20,000 tokens. A small window, or one full of logs, is full before that. */
export function isFullButTooSmallToCompact(pi: ExtensionAPI, ctx: ExtensionContext, uncounted: number): boolean {
	const window = ctx.model?.contextWindow ?? 0;
	const limit = window * (1 - REPLY_SHARE) - PI_MARGIN;
	const { enabled, keepRecentTokens } = compactionSettings(pi, ctx);
	if (!enabled || window <= 0 || limit >= keepRecentTokens * DENSEST || !hasConversation(ctx)) return false;
	const { messages } = ctx.sessionManager.buildSessionProjection();
	if (limit >= keepRecentTokens && canCompact(pi, ctx, messages)) return false;
	// The provider's last count stands, also where pi has dropped it because an entry was withdrawn.
	const at = messages.findLastIndex((message) => message.role === "assistant" && message.usage?.totalTokens > 0);
	const [reply, usage] = [messages[at], ctx.getContextUsage()?.tokens];
	if (usage == null) return false;
	const counted =
		reply?.role === "assistant" ? calculateContextTokens(reply.usage) + estimate(messages.slice(at + 1)) : 0;
	return Math.max(usage, counted) + uncounted >= limit;
}
