/**
 * Whether the provider still has the session's context cached. That can only be estimated, and a wrong "yes" costs ten
 * times as much as a wrong "no", so every sign has to agree.
 */
import { isDeepStrictEqual } from "node:util";
import { type Api, type AssistantMessage, getPromptCacheTtlMs, type Model } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { isLocal } from "../../shared/model/models.ts";
import type { AgentMessage } from "../../shared/session/steps.ts";
import { withoutLeftovers } from "./outgoing.ts";
import { lastRequests } from "./turns.ts";

const MINUTE_MS = 60_000;
const ASSUMED_TTL_MS = 5 * MINUTE_MS;
/** OpenAI's default from this version on. pi's catalog declares no lifetime for its models. */
const OPENAI_TTL = { fromVersion: "5.6", ms: 30 * MINUTE_MS };
/** llama.cpp and vLLM report their cache, and keep it while they run. Ollama reports none, and unloads after five minutes. */
const LOCAL_TTL_MS = 60 * MINUTE_MS;
/** A reply that found less of its prompt in the cache, and reports no write, says nothing about the rest. */
const LEAST_CACHED_SHARE = 0.5;

/** What can be told before the next request is built. */
export function seemsWarm(pi: ExtensionAPI, ctx: ExtensionContext, selected: Model<Api>): boolean {
	const last = lastRequests.get(pi);
	// Other extensions' changes to the prompt show only during a run.
	if (last && ctx.signal && last.prompt !== ctx.getSystemPrompt()) return false;
	return logSaysWarm(ctx, selected, last !== undefined);
}

/** False if a hook has changed something that the last request held, as a mode does when it ends. */
export function extendsLastRequest(pi: ExtensionAPI, messages: AgentMessage[]): boolean {
	// Hooks that add a message to each request give it a new timestamp each time.
	return withoutLeftovers(lastRequests.get(pi)?.messages ?? []).every((message, at) =>
		isDeepStrictEqual({ ...message, timestamp: 0 }, { ...messages[at], timestamp: 0 }),
	);
}

export function keepsCacheAcrossLevels({ compat }: Model<Api>): boolean {
	return compat !== undefined && "supportsMidConvoEffort" in compat && compat.supportsMidConvoEffort === true;
}

/** The last reply used the cache, nothing in the log has changed the prompt since, and its lifetime is not over. */
function logSaysWarm(ctx: ExtensionContext, selected: Model<Api>, wasAskedHere: boolean): boolean {
	const branch = ctx.sessionManager.getBranch();
	const isVirtual = selected.api === "pi-virtual";
	const edited = new Set<string>();
	let warmedAt = 0;
	for (let at = branch.length - 1, entry = branch[at]; entry; entry = branch[--at]) {
		if (entry.type === "compaction" || entry.type === "branch_summary") return false;
		if (entry.type === "model_change" && isVirtual) return false;
		if (entry.type === "usage" && entry.kind === "cache_warm") warmedAt ||= Date.parse(entry.timestamp);
		if (entry.type === "context_edit") edited.add(entry.targetId);
		// Edits to entries after the last reply, such as those of an earlier writer's turn, leave the cached prefix alone.
		if (edited.delete(entry.id) || entry.type !== "message") continue;
		const { message } = entry;
		if (message.role === "system") return false;
		if (message.role !== "assistant" || message.stopReason === "error" || message.stopReason === "aborted") continue;

		const model = ctx.modelRegistry.find(message.provider, message.model);
		const isSameModel = isVirtual || (message.provider === selected.provider && message.model === selected.id);
		if (!model || !isSameModel || edited.size > 0) return false;
		const levelThen = levelOf(branch.slice(0, at)) ?? ctx.thinkingLevel;
		const canChangeLevel = keepsCacheAcrossLevels(model) && levelThen !== "off" && ctx.thinkingLevel !== "off";
		if (levelThen !== ctx.thinkingLevel && !canChangeLevel) return false;
		// A local server charges nothing and may report no cache, but does keep the prefix that it has just seen.
		const isFree = wasAskedHere && model.cost.input === 0;
		return (
			(isFree || usedCache(message)) && Date.now() - Math.max(warmedAt, message.timestamp) < lifetimeOf(model, message)
		);
	}
	return false;
}

function levelOf(entries: SessionEntry[]): string | undefined {
	return entries.findLast((entry) => entry.type === "thinking_level_change")?.thinkingLevel;
}

function usedCache({ usage: { input, cacheRead, cacheWrite } }: AssistantMessage): boolean {
	return cacheRead + cacheWrite > (input + cacheRead + cacheWrite) * LEAST_CACHED_SHARE;
}

function lifetimeOf(model: Model<Api>, { usage }: AssistantMessage): number {
	const version = model.api.startsWith("openai") ? model.id.match(/^gpt-(\d+(?:\.\d+)?)/)?.[1] : undefined;
	const isLongLived = version && version.localeCompare(OPENAI_TTL.fromVersion, "en", { numeric: true }) >= 0;
	// A reported write shows a proxy for a hosted model.
	const isKept = isLocal(model) && usage.cacheRead > 0 && usage.cacheWrite === 0;
	return (
		getPromptCacheTtlMs(model, undefined) ?? (isLongLived ? OPENAI_TTL.ms : isKept ? LOCAL_TTL_MS : ASSUMED_TTL_MS)
	);
}
