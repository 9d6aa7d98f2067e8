/** The part of a reply without which the user's next message would make no sense. */
import type { ConversationItem } from "../../../../shared/facts.ts";
import { tokens } from "../../../../shared/text.ts";
import type { Line } from "./outline.ts";
import { choicesIn } from "./plans.ts";

/** A message this short answers the end of the reply, with or without a question mark. */
const BARE_ANSWER_TOKENS = 4;
const QUESTION_MARK = /[?؟][*_)"]*(?:\s|$)|？/;
/** How far from its end a reply's question may stand, not counting a list of options. */
const LAST_LINES = 3;

/** The place of the message before or after this one. A goal can answer a reply with a handoff's notes between them. */
export function neighbourOf(speeches: ConversationItem[], place: number, direction: 1 | -1): number {
	let at = place + direction;
	while (speeches[at]?.kind === "notes" || speeches[at]?.kind === "extension") at += direction;
	return at;
}

/** The lines of a reply that `answer` responds to, the most telling first. None if it asked nothing. */
export function questionIn(lines: Line[], answer: string): Line[] {
	const chosen = choicesIn(answer).flatMap((choice) => lines.findLast(({ number }) => number === choice) ?? []);
	const prose = lines.filter((line) => !line.isItem && !line.parent?.isItem);
	const ending = new Set([...prose.slice(-LAST_LINES), ...lines.slice(-LAST_LINES)]);
	const questions = lines.filter((line) => ending.has(line) && QUESTION_MARK.test(line.text)).reverse();
	if (questions.length + chosen.length === 0 && tokens(answer) > BARE_ANSWER_TOKENS) return [];
	const asked = questions.length > 0 ? questions : lines.slice(-1);
	return [...chosen, ...asked, ...(chosen.length > 0 ? [] : optionsBeside(lines, asked))];
}

/** "B" or "the second" picks from the last list, if the question stands right before or after it. */
function optionsBeside(lines: Line[], questions: Line[]): Line[] {
	const last = lines.findLast((line) => line.isItem && !line.parent?.isItem);
	const isBeside = last && (lines.at(-2) === last || questions.some((line) => line === last.parent));
	return isBeside ? lines.filter((line) => line.isItem && line.parent === last.parent) : [];
}
