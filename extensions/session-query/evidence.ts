/** Choosing passages within a token budget, and writing them out with their references. */
import { tokens } from "../shared/text.ts";
import type { Hit } from "./rank.ts";
import { heading } from "./reference.ts";

/** What a passage is worth to a reader with no matching word at all, since paraphrases and broad questions have none. */
function prior({ passage: { item, start } }: Hit): number {
	if (item.kind === "user") return start === 0 ? 0.3 : 0.1;
	if (item.kind === "agent") return item.text.length > 300 ? 0.12 : 0.04;
	return item.kind === "summary" ? 0.08 : item.failed ? 0.05 : 0;
}

const textOf = ({ passage: { item, start, end } }: Hit): string => item.text.slice(start, end);

/** Only passages that match, best first. */
export function bestMatches(hits: Hit[], budget: number): { text: string; shown: number } {
	const chosen = choose(hits, budget, ({ score }) => score);
	return { text: render(chosen), shown: chosen.length };
}

/** The matches and the session's gist, oldest first, so that a reader can see what was later reversed. */
export function evidenceFor(hits: Hit[], budget: number): string {
	// Of two equal passages, the shorter leaves room for more.
	const worth = (hit: Hit): number => (hit.score + prior(hit)) / (hit.passage.end - hit.passage.start + 100) ** 0.3;
	const chosen = new Set(choose(hits, budget, worth));
	const sessions = [
		...Map.groupBy(
			hits.filter((hit) => chosen.has(hit)),
			({ index }) => index,
		).values(),
	].reverse();
	return render(sessions.flat());
}

/** Skips a passage whose lines were nearly all chosen already, as when a file was read many times. */
function choose(hits: Hit[], budget: number, worth: (hit: Hit) => number): Hit[] {
	const ranked = hits.map((hit) => ({ hit, worth: worth(hit) })).filter((each) => each.worth > 0);
	const chosen: Hit[] = [];
	const headed = new Set<Hit["passage"]["item"]>();
	const seen = new Set<string>();
	let room = budget;
	let misses = 0;
	for (const { hit } of ranked.sort((a, b) => b.worth - a.worth)) {
		const { item, start } = hit.passage;
		const text = textOf(hit);
		const lines = text.split("\n").map((line) => line.trim());
		const fresh = lines.reduce((sum, line) => sum + (seen.has(line) ? 0 : line.length), 0);
		if (item.kind !== "user" && fresh <= lines.join("").length * 0.2) continue;
		const size = tokens(text) + (headed.has(item) ? 2 : tokens(`${heading(hit.index, item, start)}\n\n`));
		if (size > room && ++misses > 20) break;
		if (size > room) continue;
		room -= size;
		chosen.push(hit);
		headed.add(item);
		for (const line of lines) seen.add(line);
	}
	return chosen;
}

/** The passages of one message stand together, in their own order. */
function render(hits: Hit[]): string {
	const groups = [...Map.groupBy(hits, ({ passage }) => passage.item).values()];
	const lines = groups.map((group) =>
		group
			.sort((a, b) => a.passage.start - b.passage.start)
			.map((hit, at) => {
				const { item, start } = hit.passage;
				if (at === 0) return `${heading(hit.index, item, start)}${textOf(hit)}`;
				return `${group[at - 1]?.passage.end === start ? "" : " […] "}${textOf(hit)}`;
			})
			.join("")
			.trimEnd(),
	);
	return lines.join("\n");
}
