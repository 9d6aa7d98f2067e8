/** Finds a model by its name, and tells how much it may think in a request of ours. */
import { type Api, getSupportedThinkingLevels, type Model, type ModelThinkingLevel } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { didYouMean } from "../text/suggest.ts";

/** pi keeps this much of a window free, and takes it from the reply. */
export const PI_MARGIN = 4096;
/** No text has more tokens than this many times its estimate. A higher figure comes from messages that were pruned. */
export const DENSEST = 4;

export interface ModelChoice {
	model: Model<Api>;
	level?: ModelThinkingLevel;
}

export function nameOf(model: Model<Api>): string {
	return `${model.provider}/${model.id}`;
}

/** A server on this machine or its network, such as llama.cpp, Ollama or vLLM: it charges nothing, and has no TLS. */
export function isLocal({ api, cost, provider, baseUrl }: Model<Api>): boolean {
	return api === "openai-completions" && cost.input === 0 && (provider === "llama.cpp" || baseUrl.startsWith("http:"));
}

export function modelNames(ctx: ExtensionContext): string[] {
	return ctx.modelRegistry.getAvailable().map(nameOf);
}

/** Resolves `provider/id[:level]`. Names must be exact: a guess could send a session to another provider. */
export function resolveModel(ctx: ExtensionContext, spec: string): ModelChoice {
	const registry = ctx.modelRegistry;
	const find = (name: string): Model<Api> | undefined => registry.getAll().find((model) => nameOf(model) === name);
	// An id may itself hold a colon, so the whole name is tried first.
	const model = find(spec) ?? find(spec.replace(/:[^:]*$/, ""));
	if (!model) throw new Error(`Unknown model "${spec}".${didYouMean(spec, modelNames(ctx))}`);
	// The first may be false for a moment after an extension has registered the provider.
	if (!registry.hasConfiguredAuth(model) && !registry.getProviderAuthStatus(model.provider).configured) {
		throw new Error(`Model ${nameOf(model)} has no credentials; run /login ${model.provider}.`);
	}
	if (spec === nameOf(model)) return { model };
	const wanted = spec.slice(nameOf(model).length + 1);
	const levels = getSupportedThinkingLevels(model);
	const level = levels.find((each) => each === wanted);
	if (!level) throw new Error(`Model ${nameOf(model)} has no thinking level "${wanted}"; it has ${levels.join(", ")}.`);
	return { model, level };
}

export function sessionModel(ctx: ExtensionContext): ModelChoice {
	// With nothing configured, pi selects a placeholder that no provider serves.
	if (!ctx.model || !ctx.modelRegistry.find(ctx.model.provider, ctx.model.id)) {
		throw new Error("No model is selected; choose one with /model or /login.");
	}
	return resolveModel(ctx, nameOf(ctx.model));
}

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
