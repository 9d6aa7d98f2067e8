/** Near matches for a mistyped name, by shared letter pairs. */

export function pairsOf(text: string): Set<string> {
	const padded = ` ${text.slice(0, 200).toLowerCase()} `;
	return new Set(Array.from({ length: padded.length - 1 }, (_, at) => padded.slice(at, at + 2)));
}

/** From 0 for no pair in common to 1 for all. */
export function likeness(first: Set<string>, second: Set<string>): number {
	const shared = [...first].filter((pair) => second.has(pair)).length;
	return (shared / first.size + shared / second.size) / 2;
}

/** A sentence to append to an error, or nothing. */
export function didYouMean(typed: string, names: string[]): string {
	const wanted = pairsOf(typed);
	const near = [...new Set(names)]
		.map((name) => ({ name, score: likeness(wanted, pairsOf(name)) }))
		.filter(({ score }) => score >= 0.4)
		.sort((a, b) => b.score - a.score)
		.slice(0, 3);
	return near.length > 0 ? ` Did you mean ${near.map(({ name }) => name).join(", ")}?` : "";
}
