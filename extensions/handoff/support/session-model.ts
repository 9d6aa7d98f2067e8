/** Changes the session's model and thinking level. */
import { setTimeout as sleep } from "node:timers/promises";
import type { ModelThinkingLevel } from "@earendil-works/pi-ai";
import {
	type ExtensionAPI,
	type ExtensionContext,
	parseArgs,
	type SessionEntry,
} from "@earendil-works/pi-coding-agent";
import { modelNames, resolveModel } from "../../shared/model/models.ts";
import { dataOf, save } from "../../shared/session/stored.ts";

const CREDENTIALS_WAIT = { tries: 15, ms: 100 };

/** Puts the session on a model and a thinking level, or throws. */
export async function switchModel(pi: ExtensionAPI, ctx: ExtensionContext, name: string, level: string): Promise<void> {
	// When a session starts, pi checks its providers in the background, and drops the result of all but the newest check.
	const isReady = (): boolean => modelNames(ctx).includes(name);
	for (let tries = 0; !isReady() && tries < CREDENTIALS_WAIT.tries; tries++) {
		await sleep(tries && CREDENTIALS_WAIT.ms);
		await ctx.modelRegistry.refresh({ allowNetwork: false });
	}
	const { model } = resolveModel(ctx, name);
	if (!(await pi.setModel(model))) throw new Error(`pi refused the model ${name}.`);
	// Setting the model resets the thinking level.
	pi.setThinkingLevel(level as ModelThinkingLevel);
}

export function isModelOnCommandLine(): boolean {
	return parseArgs(process.argv.slice(2)).model !== undefined;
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
