/** Passages of tool calls and their output that hold the names in the goal and the notes. */
import type { Ranked } from "../../../../shared/ranking/rank.ts";
import { subjectOf } from "../../../../shared/steps.ts";
import { counted, oneLine, tokens } from "../../../../shared/text.ts";
import { bearingOf, namesIn } from "../bearing.ts";
import { latestSteps } from "../calls.ts";
import { isRemark } from "../conversation-items.ts";
import { type Offer, roominess, type Section, type Source, WORTH } from "../section.ts";
import { fromProject } from "../shell.ts";
import { type Excerpt, standingExcerpts } from "../standing-text.ts";

const CANDIDATES = 150;
const MOST_OFFERS = 30;
const SUBJECT_TOKENS = 25;
/** What is left of a term's worth for each excerpt that holds it already. */
const COVERED = 0.8;
/** The most of its score that an excerpt loses with age, and the number of calls after which it has lost half of that. */
const AGEING = { most: 0.25, halfway: 30 };
/** What the agent found says more than the output that it found it in. */
const REMARK_WEIGHT = 1.5;
/** Scores are measured against the best plus this, so that the best of weak matches is not a strong one. */
const WEAK_SCORE = 3;
/** How steeply worth falls with the score. */
const FALL = 0.6;

interface Candidate {
	excerpt: Excerpt;
	terms: Ranked["terms"];
	score: number;
}

export const excerpts: Section = {
	title: "Excerpts that match the task",
	intro: () => "As they were at the time.",
	cap: 0.3,
	offers(source) {
		const ranked = bestFirst(source);
		const top = ranked[0]?.score ?? 0;
		return ranked.map(({ excerpt, score }, at) => {
			const ofStep = ranked
				.slice(0, at + 1)
				.flatMap((each) => (each.excerpt.step === excerpt.step ? each.excerpt : []));
			const text = joined(ofStep);
			const worth = WORTH.words * (score / (top + WEAK_SCORE)) ** FALL;
			return { ...headOf(excerpt, source), worth, text, most: tokens(text), cut: uncut, onlyIfNew: excerpt.text };
		});
	},
};

/** A passage is short already. If it does not fit, it is left out. */
const uncut = (text: string): string => text;

/** A term counts for less each time that it is covered, so that the excerpts do not all say the same. */
function bestFirst(source: Source): Candidate[] {
	const besideTheirCalls = new Set(latestSteps(source).filter(isRemark));
	const all = standingExcerpts(
		source.steps.filter((step) => !besideTheirCalls.has(step)),
		source.cwd,
	);
	const bearings = bearingOf(
		all.map(({ step, text }) => `${step.kind === "tool" ? subjectOf(step).slice(0, 100) : ""}\n${text}`),
		source,
	);
	// Notes name what matters. Beside them, a passage that only shares ordinary words is a distraction.
	const names = source.notes ? namesIn(source) : [];
	const isWanted = ({ text }: Excerpt): boolean => names.length === 0 || names.some((name) => text.includes(name));
	const covered = new Map<string, number>();
	function rescored({ excerpt, terms }: Candidate): Candidate {
		let score = 0;
		for (const [term, worth] of terms) score += worth * COVERED ** (covered.get(term) ?? 0);
		return candidateOf(excerpt, { terms, score });
	}
	const byScore = (a: Candidate, b: Candidate): number => b.score - a.score;
	let candidates = all
		.map((excerpt, at) => candidateOf(excerpt, bearings[at] as Ranked))
		.filter(({ excerpt, score }) => score > 0 && isWanted(excerpt))
		.sort(byScore)
		.slice(0, CANDIDATES)
		.filter(({ excerpt }) => !excerpt.isReplaced());
	const chosen: Candidate[] = [];
	for (let best = candidates[0]; best && chosen.length < MOST_OFFERS * roominess(source); best = candidates[0]) {
		chosen.push(best);
		for (const term of best.terms.keys()) covered.set(term, (covered.get(term) ?? 0) + 1);
		candidates = candidates.slice(1).map(rescored).sort(byScore);
	}
	return chosen;
}

function candidateOf(excerpt: Excerpt, { terms, score }: Ranked): Candidate {
	const freshness = 1 - (AGEING.most * excerpt.age) / (excerpt.age + AGEING.halfway);
	return { excerpt, terms, score: score * freshness * (excerpt.step.kind === "agent" ? REMARK_WEIGHT : 1) };
}

function headOf(
	{ step, age }: Excerpt,
	{ referenceOf, cwd, steps }: Source,
): Pick<Offer, "place" | "label" | "subject"> {
	const when = age > 0 ? `${counted(age, "call")} ago` : "last call";
	const label = [step.kind === "tool" ? step.name : step.kind, when, referenceOf?.(step)].filter(Boolean).join(", ");
	const subject =
		step.kind === "tool" ? { text: fromProject(subjectOf(step), cwd), most: SUBJECT_TOKENS, cut: oneLine } : undefined;
	return { place: steps.lastIndexOf(step), label, subject };
}

/** The passages of one step in their order, with each gap marked. */
function joined(passages: Excerpt[]): string {
	return passages
		.toSorted((a, b) => a.start - b.start)
		.map(({ start, text }, at, all) => {
			const before = all[at - 1];
			return before && before.start + before.text.length < start ? `\n[…]\n${text}` : text;
		})
		.join("")
		.replace(/\n+(?=\n\[…\])/g, "");
}
