/**
 * Lowers the thinking level for one request. pi has only the session's level, reads it just before it builds a request,
 * and logs every change. So the level is lowered for that moment alone, and noted first in case pi dies in it.
 */
import type { ModelThinkingLevel } from "@earendil-works/pi-ai";
import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import { dataOf, save } from "./stored.ts";

/** Returns the function that brings the user's level back. pi clamps "off" to the lowest level that the model has. */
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
