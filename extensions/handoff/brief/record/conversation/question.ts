/** The part of a reply without which the user's next message would make no sense. */
import { tokens } from "../../../../shared/text.ts";
import { withLines } from "./abridge.ts";
import { outlineOf } from "./outline.ts";
import { choicesIn } from "./plans.ts";

/** A message this short answers the end of the reply, with or without a question mark. */
const BARE_ANSWER_TOKENS = 4;
const QUESTION_MARK = /[?？؟][*_)"]*(?:\s|$)|？/;
/** How far from its end a reply's question may stand, not counting a list of options. */
const LAST_LINES = 3;

/** Nothing if the reply asked nothing. Otherwise a function that writes the question within a limit. */
export function questionIn(reply: string, answer: string): ((limit: number) => string) | undefined {
	const lines = outlineOf(reply);
	// The heading that a closing question happens to follow is no part of it.
	for (const line of lines) if (line.parent?.isHeading && !line.isItem) line.parent = undefined;
	const choices = choicesIn(answer);
	const chosen = choices.flatMap((choice) => lines.findLast(({ number }) => number === choice) ?? []);
	const prose = lines.filter((line) => !line.isItem && !line.parent?.isItem);
	const ending = new Set([...prose.slice(-LAST_LINES), ...lines.slice(-LAST_LINES)]);
	const questions = lines.filter((line) => ending.has(line) && QUESTION_MARK.test(line.text)).reverse();
	const isBare = tokens(answer) <= BARE_ANSWER_TOKENS;
	if (questions.length + chosen.length === 0 && !isBare) return undefined;
	const asked = questions.length > 0 ? questions : lines.slice(-1);
	// "B" or "the second" picks from the last list.
	const lastItem = lines.findLast((line) => line.isItem && !line.parent?.isItem);
	const isBeside = lastItem && asked.some((line) => lastItem.parent === line || lines.at(-2) === lastItem);
	const options =
		isBeside && chosen.length === 0 ? lines.filter((line) => line.isItem && line.parent === lastItem.parent) : [];
	return (limit) => withLines(lines, [...new Set([...chosen, ...asked, ...options])], limit);
}
