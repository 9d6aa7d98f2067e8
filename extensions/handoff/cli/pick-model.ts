/** The flags that choose a successor's model. */
import { getSupportedThinkingLevels } from "@earendil-works/pi-ai";
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { modelNames, nameOf, resolveModel } from "../../shared/model/models.ts";
import { Cancelled } from "../../shared/model/reply.ts";

/** The model that `--model` names or `--pick` asks for, as `provider/id[:level]`. */
export async function chosenModel(
	ctx: ExtensionCommandContext,
	{ model, pick }: { model?: string; pick?: boolean },
): Promise<string | undefined> {
	if (!pick) return model;
	if (!ctx.hasUI) throw new Error("--pick needs a UI; use --model provider/id.");
	const scoped = ctx.scopedModels.map((each) => nameOf(each.model));
	const name = await ctx.ui.select("Model for the new session", scoped.length > 0 ? scoped : modelNames(ctx));
	const levels = name ? getSupportedThinkingLevels(resolveModel(ctx, name).model) : [];
	const level = levels.length > 1 ? await ctx.ui.select("Thinking level", levels) : levels[0];
	if (!level) throw new Cancelled("No model was picked, so nothing has changed.");
	return `${name}:${level}`;
}
