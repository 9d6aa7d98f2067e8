/** How much of the conversation is carried to later hops. */
import { type ConversationItem, isUsers } from "../../../../shared/facts.ts";
import { tokens } from "../../../../shared/text.ts";
import { abridge } from "./abridge.ts";
import { distinctness } from "./distinctness.ts";
import { openPlans } from "./plans.ts";

const TOKENS = { usersSide: 30_000, agentsSide: 20_000, eachMessage: 8000, storedFields: 15 };
/** Beside a distinctness or a plan's likelihood, which are at most 1. */
const MERIT = { notes: 0.5, newest: 0.5 };

/** Keeps the user's most distinct messages, and of the rest open plans and notes first, then the newest. */
export function carriedSpeeches(speeches: ConversationItem[]): ConversationItem[] {
	const distinct = distinctness(speeches);
	const plans = openPlans(speeches, "");
	function meritOf(speech: ConversationItem, at: number): number {
		// A question goes with its answer.
		const judged = speech.kind === "question" ? (speeches[at + 1] ?? speech) : speech;
		const own = distinct.get(judged) ?? plans.get(judged) ?? (judged.kind === "notes" ? MERIT.notes : 0);
		return own + (MERIT.newest * at) / speeches.length;
	}
	const ranked = speeches
		.map((speech, at) => ({ speech, merit: meritOf(speech, at) }))
		.sort((a, b) => b.merit - a.merit);
	const room = { ...TOKENS };
	const kept = new Set<ConversationItem>();
	for (const { speech } of ranked) {
		const side = isUsers(speech) || speech.kind === "question" ? "usersSide" : "agentsSide";
		const size = Math.min(tokens(speech.text), TOKENS.eachMessage) + TOKENS.storedFields;
		if (size > room[side]) continue;
		room[side] -= size;
		kept.add(speech);
	}
	return speeches
		.filter((speech) => kept.has(speech))
		.map((speech) => ({ ...speech, text: abridge(speech.text, TOKENS.eachMessage) }));
}
