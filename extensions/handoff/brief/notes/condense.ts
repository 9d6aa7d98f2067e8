/**
 * A transcript within a budget, for a writer that cannot have the whole context. It keeps what people and the agent
 * said, recent work and errors. Old tool calls shrink to a line, without their output.
 */
import type { Api, Model } from "@earendil-works/pi-ai";
import { maskAndStripEscapes } from "../../../shared/mask.ts";
import { fullText, labelOf, type Step, subjectOf } from "../../../shared/steps.ts";
import { clip, counted, oneLine, tagged, tokens } from "../../../shared/text.ts";

/** About a tenth of a long session, which keeps a cold handoff under a quarter of the cost of sending it whole. */
const MOST_TOKENS = 12_000;
const RECENT_STEPS = 10;
const GAP_TOKENS = 6;

interface Pass {
	takes: (step: Step, age: number) => boolean;
	/** Tokens a step. At zero, a tool call shows only its subject. */
	each: number;
	/** The most of the budget that the pass may add. */
	share: number;
}

/** Each pass runs from the newest step back, and only ever lengthens what is shown. */
const PASSES: Pass[] = [
	{ takes: (step) => step.kind === "user", each: 200, share: 0.3 },
	{ takes: (_step, age) => age < RECENT_STEPS, each: 600, share: 0.25 },
	{ takes: (step) => step.kind === "summary", each: 2400, share: 0.2 },
	{ takes: (step) => step.kind === "tool" && step.outcome === "error", each: 120, share: 0.05 },
	{ takes: (step) => step.kind === "tool", each: 0, share: 0.08 },
	{ takes: (step) => step.kind === "agent", each: 350, share: 1 },
	{ takes: (step) => step.kind !== "tool", each: 1500, share: 1 },
	{ takes: () => true, each: 300, share: 1 },
];

export function condensedBudget({ contextWindow }: Model<Api>): number {
	return Math.min(MOST_TOKENS, contextWindow / 3 || MOST_TOKENS);
}

function show(step: Step, each: number): string {
	const text =
		each === 0 && step.kind === "tool"
			? oneLine(maskAndStripEscapes(subjectOf(step)), 25)
			: clip(maskAndStripEscapes(fullText(step)), each);
	return `[${labelOf(step)}] ${text}\n`;
}

/** Every step in full, if that fits. */
export function wholeTranscript(steps: Step[], budget: number): string | undefined {
	let room = budget;
	const fits = steps.every((step) => {
		room -= tokens(`[${labelOf(step)}] ${fullText(step)}\n`);
		return room >= 0;
	});
	return fits ? tagged("transcript", steps.map((step) => show(step, budget)).join("")) : undefined;
}

export function condense(steps: Step[], _goal: string, budget: number): string {
	return wholeTranscript(steps, budget) ?? tagged("transcript", abridged(steps, budget));
}

function abridged(steps: Step[], budget: number): string {
	const shown = new Map<number, string>();
	let left = budget - GAP_TOKENS;
	for (const { takes, each, share } of PASSES) {
		let room = Math.min(left, budget * share);
		for (const [at, step] of [...steps.entries()].reverse()) {
			if (!takes(step, steps.length - 1 - at)) continue;
			const text = show(step, Math.min(each, budget * 0.15));
			const opensGap = !shown.has(at) && !shown.has(at - 1) && !shown.has(at + 1);
			const growth = tokens(text) - tokens(shown.get(at) ?? "") + (opensGap ? GAP_TOKENS : 0);
			if (growth > room) break;
			if (growth <= 0) continue;
			shown.set(at, text);
			room -= growth;
			left -= growth;
		}
	}
	return [...shown]
		.sort(([a], [b]) => a - b)
		.map(([at, text], index, all) => {
			const skipped = at - (all[index - 1]?.[0] ?? -1) - 1;
			return skipped > 0 ? `[${counted(skipped, "step")} cut]\n${text}` : text;
		})
		.join("");
}
