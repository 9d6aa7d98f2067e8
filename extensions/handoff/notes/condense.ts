/** A transcript within a budget, for a writer that cannot have the whole context: a record, filled with the newest items. */
import type { Api, Model } from "@earendil-works/pi-ai";
import { DENSEST, isLocal } from "../../shared/model/models.ts";
import { fullText, isRecord, labelOf, type Step } from "../../shared/session/steps.ts";
import { quote } from "../../shared/text/quote.ts";
import { clip, paragraphs, tagged, tokens } from "../../shared/text/text.ts";
import { entriesIn, SECTIONS } from "../record/page.ts";
import { recordOfSteps } from "../record/record.ts";

/** With the list of items. It keeps a cold handoff of a long session at about a third of a compaction's cost. */
const MOST_TOKENS = 21_000;
/** A compaction of a short context reads little, but keeps 20,000 tokens. This and the record come to no more. */
const LEAST_TOKENS = 11_000;
/** A local server's wait is nearly all reading, so it gets less. */
const SHARE_OF_CONTEXT = { hosted: 1 / 2, local: 1 / 3 };
/** The most of the budget for the record that the session arrived with. */
const EARLIER_RECORD_SHARE = 0.4;

/** `density` is the provider's tokens to one of ours. A window and a server's time are used up by the provider's. */
export function condensedBudget(model: Model<Api>, contextTokens = Number.POSITIVE_INFINITY, density = 1): number {
	const worthwhile = Math.max(LEAST_TOKENS, contextTokens * SHARE_OF_CONTEXT[isLocal(model) ? "local" : "hosted"]);
	const room = Math.min(worthwhile, model.contextWindow / 3 || Number.POSITIVE_INFINITY);
	return Math.min(MOST_TOKENS, room / Math.min(Math.max(1, density), DENSEST));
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
 * its text and not as its facts, and a tool's details do not count. That record's material is among the items.
 */
export function condense(steps: Step[], cwd: string, goal: string, budget: number): string {
	const record = steps.findLast(isRecord)?.text ?? "";
	const material = entriesIn(record).filter(({ title }) => title === SECTIONS.material[0]);
	const rest = material.reduce((text, { lines }) => text.replace(lines, ""), record);
	const earlier = rest && clip(quote("record of earlier sessions", rest), budget * EARLIER_RECORD_SHARE);
	const visible = steps.map((step) => (step.kind === "tool" ? { ...step, details: undefined } : step));
	const body = recordOfSteps(budget - tokens(earlier), { steps: visible, cwd, goal, choice: undefined });
	return tagged("transcript", paragraphs(earlier, body));
}
