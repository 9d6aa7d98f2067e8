/** The conversation from both sides: all the user's words, the last reply, and of the rest what still matters. */
import { counted } from "../../../shared/text.ts";
import { agentsOffers } from "./conversation/agents-offers.ts";
import { usersOffers } from "./conversation/users-offers.ts";
import type { Section } from "./section.ts";

export const conversation: Section = {
	title: "The conversation, oldest first",
	intro: () => "Later words override earlier ones. An old request may be done even if no reply to it is shown.",
	cap: 1,
	offers: (source) => [...usersOffers(source), ...agentsOffers(source)],
	footnote(count, { facts }) {
		const total = count + facts.dropped.words;
		return total > 0 ? `[${counted(total, "user message")} left out]` : "";
	},
};
