/** The dialog that offers a handoff when the context is full. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { readSettings } from "../../shared/settings.ts";
import { canStopRun } from "../core/run.ts";

const CHOICES = {
	here: "Handoff in this session",
	new: "Handoff to new session",
	compact: "Compact context",
	neither: "Continue without either",
};
export type Choice = keyof typeof CHOICES;

/** A moment at which the context is full. */
export interface Occasion {
	/** Work remains in the run. */
	inFlight: boolean;
	/** The provider has refused the context, so going on with it is no option. */
	isOverflow: boolean;
	canCompact: boolean;
	signal: AbortSignal | undefined;
}

/** Esc and silence leave it to pi. */
export async function offerHandoff(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	{ inFlight, isOverflow, canCompact, signal }: Occasion,
	isHereUsual: boolean,
): Promise<Choice> {
	const percent = isOverflow ? 100 : Math.min(100, Math.round(ctx.getContextUsage()?.percent ?? 100));
	const isOffered = { here: true, new: canStopRun(ctx), compact: canCompact, neither: !isOverflow };
	const handoffs: Choice[] = inFlight || isHereUsual ? ["here", "new"] : ["new", "here"];
	const choices = [...handoffs, "compact" as const, "neither" as const].filter((choice) => isOffered[choice]);
	const labels = choices.map((choice) => CHOICES[choice]);
	const timeout = readSettings(pi).offerSeconds * 1000;
	const warning = canCompact ? ". pi is about to compact it, and will if you do not answer" : "";
	const label = await ctx.ui.select(`Context is ${percent}% full${warning}`, labels, { timeout, signal });
	return choices[labels.indexOf(label ?? "")] ?? "compact";
}
