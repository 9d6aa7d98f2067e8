/** The conversation from both sides: all the user's words, the last reply, and of the rest what still matters. */
import { counted } from "../../../../shared/text.ts";
import { agentsOffers } from "../conversation/agents-offers.ts";
import { usersOffers } from "../conversation/users-offers.ts";
import type { Section } from "../section.ts";

const HOW_TO_READ = "Later words override earlier ones. Many replies are left out, so an old request may well be done.";
const HOW_TO_OPEN = "To read what was cut, give its reference to session_query as `around`.";

export const conversation: Section = {
	title: "The conversation, oldest first",
	intro: ({ referenceOf }) => (referenceOf ? `${HOW_TO_READ} ${HOW_TO_OPEN}` : HOW_TO_READ),
	cap: 1,
	offers: (source) => [...usersOffers(source), ...agentsOffers(source)],
	footnote(count, { facts }) {
		const total = count + facts.dropped.words;
		return total > 0 ? `[${counted(total, "user message")} left out]` : "";
	},
};
