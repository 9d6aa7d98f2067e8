/** The dialog that offers a handoff when the context is full. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { readSettings } from "../../shared/settings.ts";

const CHOICES = {
	review: "Handoff to new session",
	go: "Handoff and keep going",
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
export async function offerHandoff(pi: ExtensionAPI, ctx: ExtensionContext, occasion: Occasion): Promise<Choice> {
	const { inFlight, isOverflow, canCompact, signal } = occasion;
	const percent = isOverflow ? 100 : Math.min(100, Math.round(ctx.getContextUsage()?.percent ?? 100));
	const isOffered = { review: true, go: inFlight, compact: canCompact, neither: !isOverflow };
	const choices = (Object.keys(CHOICES) as Choice[]).filter((choice) => isOffered[choice]);
	const labels = choices.map((choice) => CHOICES[choice]);
	const timeout = readSettings(pi).offerSeconds * 1000;
	const label = await ctx.ui.select(`Context is ${percent}% full`, labels, { timeout, signal });
	return choices[labels.indexOf(label ?? "")] ?? "compact";
}
