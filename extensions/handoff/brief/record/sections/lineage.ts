/** The sessions that this work came through, and those that were imported. */
import type { SessionRef } from "../../../../shared/facts.ts";
import { locationOf } from "../../../../shared/stored.ts";
import { type Section, WORTH } from "../section.ts";

const PATH_TOKENS = 100;

export const lineage: Section = {
	title: "Earlier sessions",
	cap: 0.15,
	offers({ facts, referenceOf }) {
		// A reader without session_query cannot use them.
		if (!referenceOf) return [];
		const sessions = [
			...facts.lineage.slice(0, 1).map((ref): [string, SessionRef] => ["parent", ref]),
			...facts.imports.map((ref): [string, SessionRef] => ["imported", ref]),
			...facts.lineage.slice(1).map((ref): [string, SessionRef] => ["before that", ref]),
		];
		return sessions.map(([label, ref], place) => ({
			place,
			worth: WORTH.words * 0.8 ** place,
			label,
			text: locationOf(ref),
			most: PATH_TOKENS,
			isCounted: true,
		}));
	},
	footnote: (count) => (count > 0 ? `[${count} more left out]` : ""),
};
