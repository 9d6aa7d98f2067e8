/** Choosing passages within a token budget, and quoting them with their references. */
import { quote } from "../shared/text/quote.ts";
import { tokens } from "../shared/text/text.ts";
import { headingOf, type Item, type Passage } from "./history.ts";

/** What a passage is worth to a reader with no matching word at all, since paraphrases and broad questions have none. */
const GIST = { request: 0.3, restOfRequest: 0.1, reply: 0.2, restOfReply: 0.08, remark: 0.05, summary: 0.08 };
/** Of two equal passages, the shorter leaves room for more. */
const LENGTH_PENALTY = { exponent: 0.15, headingLength: 100 };
/** A passage with less than this share of new lines is a repeat, as when a file was read many times. */
const LEAST_NEW_SHARE = 0.2;
/** The budget counts as full once this many passages have not fitted. */
const MOST_MISFITS = 20;
/** Only this many of the best are looked at, which bounds the time when a session repeats itself without end. */
const MOST_CANDIDATES = 20_000;
const GAP = " […] ";

/** The best passages that fit, best first. `gistWeight` is how much the session's requests and conclusions count. */
export function choosePassages(
	passages: Passage[],
	scores: Float32Array,
	budget: number,
	gistWeight: number,
): Passage[] {
	const { exponent, headingLength } = LENGTH_PENALTY;
	const worths = Float32Array.from(
		passages,
		(passage, at) =>
			((scores[at] ?? 0) + gistWeight * gistOf(passage)) / (passage.text.length + headingLength) ** exponent,
	);
	return fill(bestFirst(passages, worths), budget);
}

function gistOf({ item, start }: Passage): number {
	if (item.kind === "user") return start === 0 ? GIST.request : GIST.restOfRequest;
	if (item.isClosing) return start === 0 ? GIST.reply : GIST.restOfReply;
	if (item.kind === "agent") return GIST.remark;
	return item.kind === "summary" ? GIST.summary : 0;
}

/** Best first, and of equals the latest. */
function bestFirst(passages: Passage[], worths: Float32Array): Passage[] {
	const least = worths.toSorted().at(-MOST_CANDIDATES) || Number.MIN_VALUE;
	const worthAt = (at: number): number => worths[at] ?? 0;
	return [...passages.keys()]
		.filter((at) => worthAt(at) >= least)
		.sort((a, b) => worthAt(b) - worthAt(a) || b - a)
		.slice(0, MOST_CANDIDATES)
		.flatMap((at) => passages[at] ?? []);
}

const linesOf = (text: string): string[] => text.split("\n").map((line) => line.trim());

function newShareOf(lines: string[], seen: Set<string>): number {
	const newLength = lines.reduce((sum, line) => sum + (seen.has(line) ? 0 : line.length), 0);
	return newLength / (lines.join("").length || 1);
}

function fill(candidates: Passage[], budget: number): Passage[] {
	const chosen: Passage[] = [];
	const headed = new Set<Item | string>();
	const seen = new Set<string>();
	let room = budget;
	let misfits = 0;
	for (const passage of candidates) {
		const { item, start, text } = passage;
		const lines = linesOf(text);
		// The same short answer, such as "yes", means something else each time that the user gives it.
		if (item.kind !== "user" && newShareOf(lines, seen) <= LEAST_NEW_SHARE) continue;
		const size =
			tokens(quote(headed.has(item) ? GAP : headingOf(item, start), `${text}\n`)) +
			(headed.has(item.title) ? 0 : tokens(`${item.title}\n`));
		if (size > room && ++misfits > MOST_MISFITS) break;
		if (size > room) continue;
		room -= size;
		chosen.push(passage);
		headed.add(item).add(item.title);
		for (const line of lines) seen.add(line);
	}
	return chosen;
}

/** The passages of one session stand together, and those of one message too, in their own order. */
export function quotePassages(passages: Passage[]): string {
	const sessions = [...Map.groupBy(passages, ({ item }) => item.title)];
	return sessions
		.flatMap(([title, own]) => [title, ...[...Map.groupBy(own, ({ item }) => item)].map(quoteItem)])
		.join("\n");
}

function quoteItem([item, passages]: [Item, Passage[]]): string {
	const from = Math.min(...passages.map(({ start }) => start));
	let end = from;
	let joined = "";
	for (const { start, text } of passages.sort((a, b) => a.start - b.start)) {
		joined += start === end ? text : GAP + text;
		end = start + text.length;
	}
	return quote(headingOf(item, from), joined.trimEnd());
}
