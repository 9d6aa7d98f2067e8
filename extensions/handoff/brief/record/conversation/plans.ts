/** Which lists are still open. A goal such as "do 1 and 2" shares no word with the list that it means. */
import type { ConversationItem } from "../../../../shared/facts.ts";
import { itemNumbersIn, type Line, outlineOf } from "./outline.ts";

const FEWEST_ITEMS = 2;
/** A number in a longer message is more likely data than a choice. */
const CHOICE_LENGTH = 300;
const LONE_NUMBER = /(?<![\w.#/:]|[^\d]-)\d{1,2}(?![\w/%]|[.:]\d)/g;
/** How likely the newest list is to be open, for each sign that it is. */
const LIKELIHOOD = { namedByGoal: 1, chosenFrom: 0.9, proposed: 0.8 };
/** Each newer list with the same sign makes it likelier that an older one is finished. */
const FADING_PER_LIST = 0.6;
/** So does each later request. */
const FADING_PER_REQUEST = { proposed: 0.85, chosenFrom: 0.975 };
/** A choice comes soon after its list. */
const REQUESTS_TO_CHOOSE = 3;

/** The numbers that stand alone in a short message, as in "do 1 and 2". */
export function choicesIn(text: string): number[] {
	return text.length > CHOICE_LENGTH ? [] : (text.match(LONE_NUMBER) ?? []).map(Number);
}

/** The messages with a numbered list, and from 0 to 1 how likely each is to be what the work still follows. */
export function openPlans(speeches: ConversationItem[], goal: string): Map<ConversationItem, number> {
	const plans = new Map<ConversationItem, number>();
	const likelihood = { ...LIKELIHOOD };
	const named = choicesIn(goal);
	/** Those of the next few requests, nearest first. */
	let laterChoices: number[][] = [];
	for (const speech of speeches.toReversed()) {
		const numbers = speech.kind === "notes" ? [] : itemNumbersIn(speech.text);
		const holds = (choices: number[]): boolean => choices.some((choice) => numbers.includes(choice));
		const signs = {
			namedByGoal: holds(named),
			chosenFrom: laterChoices.some(holds),
			proposed: speech.kind !== "reply",
		};
		for (const sign of ["namedByGoal", "chosenFrom", "proposed"] as const) {
			if (numbers.length < FEWEST_ITEMS || !signs[sign]) continue;
			plans.set(speech, Math.max(plans.get(speech) ?? 0, likelihood[sign]));
			// A report of finished work may be numbered too, and must not hide the plan that it reports on.
			if (speech.kind !== "reply") likelihood[sign] *= FADING_PER_LIST;
		}
		if (speech.kind !== "user") continue;
		laterChoices = [plans.has(speech) ? [] : choicesIn(speech.text), ...laterChoices].slice(0, REQUESTS_TO_CHOOSE);
		likelihood.proposed *= FADING_PER_REQUEST.proposed;
		likelihood.chosenFrom *= FADING_PER_REQUEST.chosenFrom;
	}
	return plans;
}

/** The lines of the items that have one of these numbers. */
export function chosenLines(lines: Line[], choices: number[]): Line[] {
	const isChosen = (line?: Line): boolean => !!line && (choices.includes(line.number ?? -1) || isChosen(line.parent));
	return lines.filter(isChosen);
}

/** The text of the items that the goal names by number, from the list that it most likely means. */
export function itemsNamed(speeches: ConversationItem[], goal: string): string {
	const choices = choicesIn(goal);
	if (choices.length === 0) return "";
	const [[plan] = []] = [...openPlans(speeches, goal)].sort(([, a], [, b]) => b - a);
	return chosenLines(outlineOf(plan?.text ?? ""), choices)
		.map(({ text }) => text)
		.join("");
}
