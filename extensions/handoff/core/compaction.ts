/** What pi's own compaction would do. pi does not export the functions that decide it, so these err towards "no". */
import {
	type ExtensionAPI,
	type ExtensionContext,
	estimateTokens,
	SettingsManager,
	shouldCompact,
} from "@earendil-works/pi-coding-agent";
import type { AgentMessage } from "../../shared/steps.ts";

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
