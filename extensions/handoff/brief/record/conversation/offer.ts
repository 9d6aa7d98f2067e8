/** How a message of the conversation is labelled. */
import { type ConversationItem, isUsers } from "../../../../shared/facts.ts";
import type { Offer, Source } from "../section.ts";
import { abridge } from "./abridge.ts";

const AUTHORS: Record<ConversationItem["kind"], string> = {
	user: "user",
	reply: "agent",
	proposal: "agent",
	question: "agent asked",
	answer: "answer",
	notes: "agent's notes",
	extension: "not the user",
};

/** Notes speak in the present tense, so older ones would look current. */
const OLD_AFTER_MESSAGES = 10;

/** An offer of the message, short of its worth and its length. */
export function offerOf(
	speech: ConversationItem,
	place: number,
	{ referenceOf, facts }: Source,
): Omit<Offer, "worth" | "most"> {
	const isOld = speech.kind === "notes" && facts.conversation.length - place > OLD_AFTER_MESSAGES;
	const label = [AUTHORS[speech.kind], speech.detail, isOld && "much has happened since"].filter(Boolean).join(", ");
	return { place, label, text: speech.text, cut: abridge, ref: referenceOf && speech.ref, isCounted: isUsers(speech) };
}
