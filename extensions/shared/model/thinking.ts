/** How much a model may think in a request of ours. */
import type { Api, Model, ModelThinkingLevel } from "@earendil-works/pi-ai";
import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import { dataOf, save } from "../session/stored.ts";

/** In tokens. The long one is pi's largest default budget. */
export const SHORT_THINK = 3000;
const LONG_THINK = 16_384;

/** Older Claude models think within a budget that is part of the request. On Bedrock, only the newer have a level "max". */
export function thinkingBudget(pi: ExtensionAPI, model: Model<Api>, level: ModelThinkingLevel): number {
	const isAdaptive = model.compat && "forceAdaptiveThinking" in model.compat && model.compat.forceAdaptiveThinking;
	const hasBudget =
		model.api === "bedrock-converse-stream"
			? !model.thinkingLevelMap?.max
			: model.api === "anthropic-messages" && !isAdaptive;
	return hasBudget && level !== "off"
		? Math.max(LONG_THINK, ...Object.values(pi.getSettings().thinkingBudgets ?? {}))
		: 0;
}

/** The output that thinking may take, beside the reply. */
export function thinkingRoom(pi: ExtensionAPI, model: Model<Api>, level: ModelThinkingLevel): number {
	// A virtual model's router chooses the real model and its level later.
	if (model.api === "pi-virtual") return LONG_THINK;
	if (level === "off") return 0;
	return thinkingBudget(pi, model, level) || (["minimal", "low", "medium"].includes(level) ? SHORT_THINK : LONG_THINK);
}

/**
 * Lowers the level for one request, and returns the function that brings the user's back. pi has only the session's
 * level, reads it just before it builds a request, and logs every change. So the level is lowered for that moment alone,
 * and noted first in case pi dies in it.
 */
export function lowerThinking(pi: ExtensionAPI, level: ModelThinkingLevel): () => void {
	const usual = pi.getThinkingLevel();
	if (usual === level) return () => {};
	save(pi, "handoff-thinking", { level: usual });
	pi.setThinkingLevel(level);
	return () => pi.setThinkingLevel(usual);
}

/** For a session that opens: if its last change of level is one of ours, pi died before it could be undone. */
export function recoverThinking(pi: ExtensionAPI, branch: SessionEntry[]): void {
	const beforeLastChange = branch[branch.findLastIndex(({ type }) => type === "thinking_level_change") - 1];
	const noted = beforeLastChange && dataOf("handoff-thinking", beforeLastChange);
	if (noted) pi.setThinkingLevel(noted.level as ModelThinkingLevel);
}
