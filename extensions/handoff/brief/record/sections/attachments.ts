/** What other extensions asked to have passed on. */
import { type Section, WORTH } from "../section.ts";

/** The most tokens of one note. */
const NOTE_TOKENS = 500;

export const attachments: Section = {
	title: "Notes from other extensions",
	cap: 0.25,
	offers: (source) =>
		source.attachments.map(({ title, text }, place) => ({
			place,
			worth: WORTH.state,
			label: "extension",
			text: `${title}\n${text}`,
			// Each gets its part, so that one long note cannot push out the others.
			most: Math.min(NOTE_TOKENS, (source.budget * attachments.cap) / (source.attachments.length + 1)),
			isCounted: true,
		})),
	footnote: (count) => (count > 0 ? `[${count} more left out]` : ""),
};
