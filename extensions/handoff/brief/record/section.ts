/**
 * What a section of the record is. It only makes offers, each with a worth. `layout.ts` takes the best offers of all
 * sections until the budget is spent, and does all masking, cutting and quoting.
 */
import type { Facts } from "../../../shared/facts.ts";
import type { Step } from "../../../shared/steps.ts";
import type { Checkout } from "./git-state.ts";

export interface Source {
	steps: Step[];
	facts: Facts;
	/** Empty if nobody gave one. */
	goal: string;
	notes: string;
	budget: number;
	/** Empty if it is not known. */
	cwd: string;
	checkouts: Checkout[];
	/** Those of the files in `facts` that are not on disk. */
	missing: Set<string>;
	attachments: { title: string; text: string }[];
	/** Nothing if the reader cannot open references. */
	referenceOf?: (step: Step) => string;
}

export interface Offer {
	/** Orders the entries of a section. A longer offer for the same place replaces a shorter one. */
	place: number;
	/** On the scale of `WORTH`. */
	worth: number;
	/** Who or what the text comes from. */
	label: string;
	/** A command or a path. If there is one, `text` is shown under it as code. */
	subject?: Pick<Offer, "text" | "most" | "cut">;
	text: string;
	/** The most tokens of `text` to show. */
	most: number;
	/** Shortens the masked text. By default its middle is cut out. */
	cut?: (text: string, limit: number) => string;
	/** Shown if the text is cut. */
	ref?: string;
	/** An offer without which this one would mislead. */
	needs?: Offer;
	/** Drops the offer if most lines of this text are in the record already. */
	onlyIfNew?: string;
	/** Whether the section's footnote counts this place if it stays empty. */
	isCounted?: boolean;
}

export interface Section {
	title: string;
	/** How to read the entries. */
	intro?: (source: Source) => string;
	/** The most of the budget that the section may take. */
	cap: number;
	offers: (source: Source) => Offer[];
	/** Says how much was left out, given the number of counted places that stayed empty. */
	footnote?: (count: number, source: Source) => string;
}

/** One scale for all sections, so that this table says what gives way to what. */
export const WORTH = {
	/** The open request and the start of the last reply. */
	essential: 100,
	/** What is small and stands nowhere else: git state, todo items, the most distinct of the user's words. */
	state: 90,
	/** The whole last reply, which is so often the plan. */
	lastReply: 85,
	/** The newest notes, and the newest of the user's long messages at length. */
	plan: 80,
	/** The rest of the user's words, and how work is checked. */
	words: 70,
	/** Where earlier replies start, before their age and their bearing on the goal. Below this, nothing is sure to help. */
	recent: 60,
	/** Long lists and long pastes in full. */
	detail: 35,
	/** Anything worth less would only distract from a model's notes. */
	leastBesideNotes: 43,
	/** Anything worth less would only fill the room. */
	least: 20,
};

/** The budget for which lengths and worths were tuned. */
const USUAL_BUDGET = 6000;

/** How much further than usual a larger budget reaches back and down. */
export function roominess({ budget }: Source): number {
	return Math.max(1, budget / USUAL_BUDGET);
}
