/** Replies, earlier notes and what extensions sent, by their age and their bearing on the goal. */
import { type ConversationItem, isUsers } from "../../../../shared/facts.ts";
import { tokens } from "../../../../shared/text.ts";
import { type Offer, type Source, WORTH } from "../section.ts";
import { abridge } from "./abridge.ts";
import { matchesOf } from "./matches.ts";
import { offerOf } from "./offer.ts";
import type { Line } from "./outline.ts";
import { choicesIn, chosenLines, openPlans } from "./plans.ts";
import { neighbourOf, questionIn } from "./question.ts";

/** What is left of a message's worth for each later reply, and of notes' for each later set of them. */
const FADING = { reply: 0.8, notes: 0.7 };
/** A shorter reply, such as "Done.", ages those before it only in part. So does text from the middle of a run. */
const SUBSTANTIAL_TOKENS = 80;
const UNCLOSED_AGEING = 0.3;
/** A reply counts as the last one while less than this came after it. */
const LAST_REPLY_AGE = 0.5;
/** The worth that full bearing on the goal adds, and that findings or a plan have over a report. */
const BONUS = { bearing: 32, proposal: 4 };
/** What a reply from the middle of a run is worth, beside a closing one. */
const UNCLOSED_WORTH = 0.7;
const SHORT_TOKENS = { reply: 130, plan: 330, notes: 400 };
/** The most of a small budget for one short form. */
const SHORT_SHARE = 0.25;
/** The longer forms of a message: a share of the budget, and of the short form's worth. */
const LONGER = [
	{ share: 0.1, worth: 0.8 },
	{ share: 2 / 3, worth: 0.5 },
];

type Form = Pick<Offer, "worth" | "most">;

export function agentsOffers(source: Source): Offer[] {
	const { facts, goal, budget } = source;
	const lastPlaces = new Map(facts.conversation.map(({ text }, place) => [text, place]));
	const newestFirst = [...facts.conversation.entries()]
		.filter(
			([place, speech]) => !isUsers(speech) && speech.kind !== "question" && lastPlaces.get(speech.text) === place,
		)
		.reverse();
	const matches = matchesOf(
		newestFirst.map(([, speech]) => speech),
		source,
	);
	const plans = openPlans(facts.conversation, goal);
	const choices = choicesIn(goal);
	const ages = { replies: 0, notes: 0, extensions: 0 };

	function formsOf(speech: ConversationItem, bearing: number): Form[] {
		const age = ages.replies;
		const relevance = BONUS.bearing * bearing;
		if (speech.kind === "notes") {
			const worth = WORTH.plan * FADING.notes ** ages.notes++ + relevance / 2;
			// Their decisions last, while their details go out of date.
			const details = withLonger((worth * (1 + FADING.reply ** age)) / 2, 0, budget).slice(1);
			return [{ worth, most: Math.min(SHORT_TOKENS.notes, budget * SHORT_SHARE) }, ...details];
		}
		if (speech.kind === "extension") {
			const worth = WORTH.plan * FADING.reply ** (age + ages.extensions++) + relevance;
			return withLonger(Math.min(worth, WORTH.plan), SHORT_TOKENS.reply, budget);
		}
		const isClosing = speech.detail === undefined;
		ages.replies += Math.min(1, tokens(speech.text) / SUBSTANTIAL_TOKENS) * (isClosing ? 1 : UNCLOSED_AGEING);
		if (age < LAST_REPLY_AGE) return lastReplyForms(age, budget);
		const recency = WORTH.recent * FADING.reply ** age + (speech.kind === "proposal" ? BONUS.proposal : 0);
		const asReply = (recency + relevance) * (isClosing ? 1 : UNCLOSED_WORTH);
		const asPlan = WORTH.lastReply * (plans.get(speech) ?? 0);
		if (asPlan > asReply) return withLonger(asPlan, SHORT_TOKENS.plan, budget);
		// Half of an old reply reads worse than its gist, or than all of it.
		return withLonger(asReply, SHORT_TOKENS.reply, budget).filter(
			({ most }, at) => at === 0 || tokens(speech.text) <= most,
		);
	}

	return newestFirst.flatMap(([place, speech], at) => {
		const { bearing = 0, telling = [] } = matches[at] ?? {};
		const pick = (lines: Line[]): Line[] => [
			...chosenLines(lines, choices),
			...telling.flatMap((nth) => lines[nth] ?? []),
		];
		const next = facts.conversation[neighbourOf(facts.conversation, place, 1)];
		const question = (lines: Line[]): Line[] => (next?.kind === "user" ? questionIn(lines, next.text) : []);
		const cut = (text: string, limit: number): string => abridge(text, limit, pick, question);
		return formsOf(speech, bearing).map((form) => ({ ...offerOf(speech, place, source), cut, ...form }));
	});
}

function lastReplyForms(age: number, budget: number): Form[] {
	return LONGER.map(({ share }, at) => ({
		worth: (at === 0 ? WORTH.essential : WORTH.lastReply) - age,
		most: budget * share,
	}));
}

function withLonger(worth: number, most: number, budget: number): Form[] {
	return [
		{ worth, most: Math.min(most, budget * SHORT_SHARE) },
		...LONGER.map((form) => ({ worth: worth * form.worth, most: budget * form.share })),
	];
}
