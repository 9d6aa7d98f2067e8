/** How much each message bears on the goal, and by which of its lines. */
import type { ConversationItem } from "../../../../shared/facts.ts";
import type { Ranked } from "../../../../shared/ranking/rank.ts";
import { termsOf } from "../../../../shared/ranking/terms.ts";
import { sum } from "../../../../shared/text.ts";
import { bearingOf } from "../bearing.ts";
import type { Source } from "../section.ts";
import { outlineOf } from "./outline.ts";

/** Scores are measured against the second best plus this, so that the best of weak matches is not a strong one. */
const WEAK_SCORE = 3;
/** A line is telling if it scores this share of the best one in its message. */
const TELLING_SHARE = 0.4;
/** The most bearing that a message can have through the notes and the last words, without the goal itself. */
const INDIRECT = 0.75;

export interface Match {
	/** From 0 to 1. */
	bearing: number;
	/** Positions in the message's outline, best first. */
	telling: number[];
}

/** The goal's own terms are scored apart, since the last replies match their own words far better than anything else. */
export function matchesOf(speeches: ConversationItem[], source: Source): Match[] {
	const outlines = speeches.map(({ text }) => outlineOf(text));
	const all = bearingOf(
		outlines.flat().map(({ text }) => text),
		source,
	);
	let end = 0;
	const messages = outlines.map(({ length }) => {
		end += length;
		return all.slice(end - length, end);
	});
	const terms = messages.map((lines) => {
		const found = new Map<string, number>();
		for (const line of lines) for (const [term, worth] of line.terms) found.set(term, worth);
		return found;
	});
	const goalTerms = [...new Set(termsOf(source.goal))];
	const direct = relative(terms.map((found) => sum(goalTerms.map((term) => found.get(term) ?? 0))));
	const indirect = relative(terms.map((found) => sum(found.values())));
	return messages.map((lines, at) => ({
		bearing: Math.max(direct[at] ?? 0, INDIRECT * (indirect[at] ?? 0)),
		telling: tellingLines(lines),
	}));
}

function relative(scores: number[]): number[] {
	const [, secondBest = 0] = scores.toSorted((a, b) => b - a);
	return scores.map((score) => Math.min(1, score / (secondBest + WEAK_SCORE)));
}

function tellingLines(lines: Ranked[]): number[] {
	const ranked = lines.map(({ score }, at) => ({ at, score })).sort((a, b) => b.score - a.score);
	const least = (ranked[0]?.score ?? 0) * TELLING_SHARE;
	return ranked.filter(({ score }) => score > least).map(({ at }) => at);
}
