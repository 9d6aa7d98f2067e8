/** Resolves `provider/id[:level]`. Names must be exact: a guess could send a session to another provider. */
import { type Api, getSupportedThinkingLevels, type Model, type ModelThinkingLevel } from "@earendil-works/pi-ai";
import { type ExtensionAPI, type ExtensionContext, parseArgs } from "@earendil-works/pi-coding-agent";
import { didYouMean } from "./suggest.ts";

export interface ModelChoice {
	model: Model<Api>;
	level?: ModelThinkingLevel;
}

export function nameOf(model: Model<Api>): string {
	return `${model.provider}/${model.id}`;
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
	const { model } = resolveModel(ctx, name);
	if (!ctx.modelRegistry.hasConfiguredAuth(model)) await ctx.modelRegistry.refresh({ allowNetwork: false });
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
