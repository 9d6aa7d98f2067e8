/** Near matches for a mistyped name, by shared letter pairs. */

function pairs(text: string): Set<string> {
	const padded = ` ${text.slice(0, 200).toLowerCase()} `;
	return new Set(Array.from({ length: padded.length - 1 }, (_, at) => padded.slice(at, at + 2)));
}

/** A sentence to append to an error, or nothing. */
export function didYouMean(typed: string, names: string[]): string {
	const wanted = [...pairs(typed)];
	const near = [...new Set(names)]
		.map((name) => {
			const own = pairs(name);
			const shared = wanted.filter((pair) => own.has(pair)).length;
			return { name, score: shared / wanted.length + shared / own.size };
		})
		.filter(({ score }) => score >= 0.8)
		.sort((a, b) => b.score - a.score)
		.slice(0, 3);
	return near.length > 0 ? ` Did you mean ${near.map(({ name }) => name).join(", ")}?` : "";
}
