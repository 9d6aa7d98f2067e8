/** The git state of each checkout that was worked in. It also shows what was changed through the shell. */

import { firstLines, firstPaths } from "../cuts.ts";
import type { Checkout } from "../git-state.ts";
import { type Offer, type Section, WORTH } from "../section.ts";

const TOKENS = { summary: 100, changes: 150, stashes: 50, commits: 120, committedFiles: 150 };
const CONFLICT = /^(U.|.U|AA|DD) /;

export const git: Section = {
	title: "Git",
	cap: 0.25,
	offers: ({ checkouts, facts }) =>
		checkouts
			.flatMap((checkout) => offersOf(checkout, new Set(facts.modified)))
			.filter(({ text }) => text)
			.map((offer, place) => ({ ...offer, place })),
};

function offersOf(checkout: Checkout, listed: Set<string>): Omit<Offer, "place">[] {
	const { root, branch, head, paused, changes, stashes, commits, committedFiles } = checkout;
	const { conflicts = [], others = [] } = Object.groupBy(changes ?? [], (line) =>
		CONFLICT.test(line) ? "conflicts" : "others",
	);
	const summary = [
		...paused.map((operation) => `${operation} in progress`),
		conflicts.length > 0 && `${conflicts.length} in conflict`,
		branch && `branch ${branch}`,
		changes?.length === 0 && "nothing uncommitted",
		!changes && "status could not be read",
		head && `HEAD ${head}`,
	];
	const list = (
		label: string,
		lines: string[],
		worth: number,
		most: number,
		cut = firstLines,
	): Omit<Offer, "place"> => ({
		label,
		text: lines.join("\n"),
		worth,
		most,
		cut,
	});
	const unlisted = committedFiles.filter((path) => !listed.has(path));
	return [
		{
			label: `checkout ${root}`,
			text: summary.filter(Boolean).join("; "),
			worth: WORTH.state + 2,
			most: TOKENS.summary,
		},
		{
			...list("uncommitted", [...conflicts, ...others], WORTH.state, TOKENS.changes),
			subject: { text: "git status --short", most: TOKENS.summary },
		},
		list("stashed", stashes, WORTH.state, TOKENS.stashes),
		list("commits since the work began", commits, WORTH.words, TOKENS.commits),
		list("other files in those commits", unlisted, WORTH.words, TOKENS.committedFiles, firstPaths),
	];
}
