/** What a relay's agent is told. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { FORMAT_VERSION, RELAY_NOTICE_MESSAGE, type Relay } from "../../shared/session/stored.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { paragraphs, tagged } from "../../shared/text/text.ts";
import { describeRelay, LAST_CALL, latestRelay, spentShare } from "./state.ts";

const FIRST_CALL = 0.8;

/** What the agent should have been told by now, by topic. `prompt` is the message that it is about to read anyway. */
function noticesFor(relay: Relay, prompt: string): Record<string, string | false> {
	if (relay.ended) return { over: `The relay is over (${relay.ended}). Do not hand off again unless the user asks.` };
	const share = spentShare(relay);
	return {
		rules: paragraphs(
			`A relay is on (${describeRelay(relay)}). Work on its task without waiting for the user. When a part is finished and more remains, call handoff with a goal and notes, and a fresh session carries on. When the task is done, or you need the user, reply without handing off.`,
			maskAndStripEscapes(prompt) !== relay.task && tagged("relay-task", relay.task),
		),
		first: share >= FIRST_CALL && share < LAST_CALL && "The relay has used 80% of its cost limit. Start wrapping up.",
		last:
			share >= LAST_CALL &&
			"The relay has used 95% of its cost limit, and no new session will start. Leave the work in a safe state and report now.",
	};
}

/** Sends each notice that is not in the context, so a compaction brings them back. */
export function sendNotices(pi: ExtensionAPI, ctx: ExtensionContext, prompt = ""): void {
	const latest = latestRelay(ctx);
	if (!latest || latest.movedTo) return;
	const entries = latest.relay.ended ? ctx.sessionManager.getBranch() : ctx.sessionManager.buildContextEntries();
	const told = entries.flatMap((entry) => {
		const isNotice = entry.type === "custom_message" && entry.customType === RELAY_NOTICE_MESSAGE;
		return isNotice ? (entry.details as { key?: string })?.key : [];
	});
	for (const [topic, content] of Object.entries(noticesFor(latest.relay, prompt))) {
		const details = { version: FORMAT_VERSION, key: `${latest.entryId}:${topic}` };
		if (!content || told.includes(details.key)) continue;
		const notice = { customType: RELAY_NOTICE_MESSAGE, content, details, display: topic !== "rules" };
		pi.sendMessage(notice, { triggerTurn: false });
	}
}
