/** Resolves `provider/id[:level]`. Names must be exact: a guess could send a session to another provider. */
import { setTimeout as sleep } from "node:timers/promises";
import { type Api, getSupportedThinkingLevels, type Model, type ModelThinkingLevel } from "@earendil-works/pi-ai";
import { type ExtensionAPI, type ExtensionContext, parseArgs } from "@earendil-works/pi-coding-agent";
import { didYouMean } from "../text/suggest.ts";

const CREDENTIALS_WAIT = { tries: 15, ms: 100 };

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

export function sessionModel(ctx: ExtensionContext): ModelChoice {
	// With nothing configured, pi selects a placeholder that no provider serves.
	if (!ctx.model || !ctx.modelRegistry.find(ctx.model.provider, ctx.model.id)) {
		throw new Error("No model is selected; choose one with /model or /login.");
	}
	return resolveModel(ctx, nameOf(ctx.model));
}
