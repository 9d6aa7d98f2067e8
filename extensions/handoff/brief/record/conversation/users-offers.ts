/** The user's messages: each in short, the most distinct first, and then in full, the newest first. */
import { isUsers } from "../../../../shared/facts.ts";
import { sum, tokens } from "../../../../shared/text.ts";
import { type Offer, type Source, WORTH } from "../section.ts";
import { withLines } from "./abridge.ts";
import { distinctness } from "./distinctness.ts";
import { offerOf } from "./offer.ts";
import { outlineOf } from "./outline.ts";
import { openPlans } from "./plans.ts";
import { neighbourOf, questionIn } from "./question.ts";

const TOKENS = { short: 110, label: 3, question: 90, questionnaire: 400, repeatedText: 75 };
/** How much of the budget the short forms may fill at each worth. Any more of them are a detail. */
const TIERS = [
	{ share: 0.2, worth: WORTH.state },
	{ share: 0.55, worth: WORTH.words },
];
/** The share of the budget that a long message gets before it is offered whole. */
const LONG_SHARE = 0.25;
/** What is left of a message's claim for each later one. */
const FADING = 0.85;

export function usersOffers(source: Source): Offer[] {
	const { facts, goal, budget } = source;
	const distinct = distinctness(facts.conversation);
	const plans = openPlans(facts.conversation, goal);
	const laterLines = new Set<string>();
	const newestFirst = [...facts.conversation.entries()].filter(([, speech]) => isUsers(speech)).reverse();
	const messages = newestFirst.map(([place, speech], age) => {
		const isFirst = age === newestFirst.length - 1;
		const offer = { ...offerOf(speech, place, source), needs: questionBefore(place, source) };
		const cut = withoutRepeats(speech.text, laterLines);
		return {
			offer: cut ? { ...offer, cut, label: `${offer.label}, without lines that recur later` } : offer,
			isLast: age === 0,
			merit: (distinct.get(speech) ?? 0) + Number(isFirst) + FADING ** age,
			claimToLength: Math.max(FADING ** age, plans.get(speech) ?? 0, isFirst ? FADING : 0),
		};
	});
	let spent = 0;
	return messages
		.sort((a, b) => b.merit - a.merit)
		.flatMap(({ offer, isLast, merit, claimToLength }) => {
			spent += Math.min(tokens(offer.text), TOKENS.short) + TOKENS.label;
			const tier = TIERS.find(({ share }) => spent < budget * share)?.worth ?? WORTH.detail;
			const worth = (isLast ? WORTH.essential : tier) + merit;
			const inLength = Math.min(worth, Math.max(WORTH.plan * claimToLength, WORTH.detail));
			return [
				{ ...offer, worth, most: TOKENS.short },
				{ ...offer, worth: inLength, most: budget * LONG_SHARE },
				{ ...offer, worth: Math.min(inLength, Math.max(WORTH.words * claimToLength, WORTH.detail)), most: budget },
			];
		});
}

/**
 * For a long text that mostly recurs in later messages, a cut that leaves those lines out. The last copy is the one
 * left whole, so a value that was set, changed and set back reads rightly. Adds the text's lines to `laterLines`.
 */
function withoutRepeats(text: string, laterLines: Set<string>): Offer["cut"] {
	if (tokens(text) < TOKENS.repeatedText) return undefined;
	const lines = text.split("\n").map((line) => line.trim());
	const repeated = new Set(lines.filter((line) => laterLines.has(line)));
	for (const line of lines) laterLines.add(line);
	if (sum([...repeated].map(tokens)) < tokens(text) / 2) return undefined;
	return (masked, limit) => {
		const outline = outlineOf(masked);
		const fresh = outline.filter((line, at) => at === 0 || !repeated.has(line.text.trim()));
		return withLines(outline, fresh, limit);
	};
}

function questionBefore(place: number, source: Source): Offer | undefined {
	const { conversation } = source.facts;
	const askedAt = neighbourOf(conversation, place, -1);
	const [asked, answer] = [conversation[askedAt], conversation[place]];
	if (!asked || !answer || isUsers(asked)) return undefined;
	const offer = { ...offerOf(asked, askedAt, source), worth: 0 };
	if (asked.kind === "question") return { ...offer, most: TOKENS.questionnaire };
	const lines = outlineOf(asked.text);
	const question = questionIn(lines, answer.text);
	// The heading that a closing question happens to follow is no part of it.
	for (const line of question) if (line.parent?.isHeading && !line.isItem) line.parent = undefined;
	const cut = (_text: string, limit: number): string => withLines(lines, question, limit);
	return question.length > 0 ? { ...offer, most: TOKENS.question, cut } : undefined;
}
