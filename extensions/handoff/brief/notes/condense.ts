/** A transcript within a budget, for a writer that cannot have the whole context: the record's selection, with more room. */
import type { Api, Model } from "@earendil-works/pi-ai";
import { maskAndStripEscapes } from "../../../shared/mask.ts";
import { quote } from "../../../shared/quote.ts";
import { fullText, labelOf, type Step } from "../../../shared/steps.ts";
import { clip, paragraphs, tagged, tokens } from "../../../shared/text.ts";
import { factsOfSteps } from "../record/facts.ts";
import { layOut } from "../record/page.ts";
import { SECTIONS } from "../record/sections.ts";
import { isTodoCall } from "../record/todos.ts";

/** About a tenth of a long session, which keeps a cold handoff under a quarter of the cost of sending it whole. */
const MOST_TOKENS = 12_000;
/** The most of the budget for the record that the session arrived with. */
const EARLIER_RECORD_SHARE = 0.4;

export function condensedBudget({ contextWindow }: Model<Api>): number {
	return Math.min(MOST_TOKENS, contextWindow / 3 || MOST_TOKENS);
}

/** Every step in full, if that fits. */
export function wholeTranscript(steps: Step[], budget: number): string | undefined {
	const entries: string[] = [];
	let room = budget;
	for (const step of steps) {
		const text = fullText(step);
		if (tokens(text) > room) return undefined;
		const entry = quote(labelOf(step), text);
		room -= tokens(`${entry}\n`);
		entries.push(entry);
	}
	return room < 0 ? undefined : tagged("transcript", entries.join("\n"));
}

/**
 * Other extensions may have redacted the steps, but not what is stored beside them. So an earlier record is read as
 * its text and not as its facts, and a todo item counts only if a step holds it too.
 */
export function condense(steps: Step[], goal: string, budget: number): string {
	const whole = wholeTranscript(steps, budget);
	if (whole) return whole;
	const record = steps.findLast((step) => step.kind === "summary" && step.source === "record");
	const earlier = record && clip(quote("record of earlier sessions", record.text), budget * EARLIER_RECORD_SHARE);
	const facts = factsOfSteps(steps, "");
	const calls =
		facts.todos.length > 0
			? maskAndStripEscapes(steps.filter(isTodoCall).map(fullText).join(" ")).replace(/\s+/g, " ")
			: "";
	const body = layOut(SECTIONS, {
		steps,
		facts: { ...facts, todos: facts.todos.filter((item) => calls.includes(item.replace(/ \(\w+\)$|…$/, ""))) },
		goal,
		notes: "",
		cwd: "",
		budget: budget - tokens(earlier ?? ""),
		checkouts: [],
		missing: new Set(),
		attachments: [],
	});
	return tagged("transcript", paragraphs(earlier, body));
}
