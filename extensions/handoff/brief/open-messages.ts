/** What reached a session after the agent's last answer. It goes to the successor whole, and not into the record. */
import type { Api, Model } from "@earendil-works/pi-ai";
import type { CustomMessageEntry, SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Step, stepsOfEntries, USER_SHELL } from "../../shared/session/steps.ts";
import { allOf, dataOf, type Message, RELAY_NOTICE_MESSAGE } from "../../shared/session/stored.ts";

/** The rest of a window is for the prompt, the record and the reply. */
const ROOM = { share: 0.6, less: 5000, least: 500 };

interface OpenMessages {
	/** Sent as the user, and neither answered nor stopped. */
	unanswered: { entry: SessionEntry; message: Message }[];
	/** Other extensions' own messages, such as the result of a background job. */
	unread: { entry: CustomMessageEntry; message: Message }[];
}

/** Leaves out what the handoff `id` holds, since it delivers that itself, and what the turn that is ending withdraws. */
export function withoutPending(entries: SessionEntry[], id: string, withdrawn: string[]): SessionEntry[] {
	return entries.filter((entry) => dataOf("handoff-held", entry)?.id !== id && !withdrawn.includes(entry.id));
}

export function openMessagesOf(entries: SessionEntry[]): OpenMessages {
	const steps = stepsOfEntries(entries);
	// What was open at a handoff has been answered in the successor.
	const sent = new Set(allOf("handoff-sent", entries).map(({ id }) => id));
	const handedOnAt =
		sent.size > 0 ? entries.findLastIndex((entry) => sent.has(dataOf("handoff-brief", entry)?.id ?? "")) : -1;
	const firstOpen = steps.findLastIndex((step) => isAnswer(step) || step.at < handedOnAt) + 1;
	const open: OpenMessages = { unanswered: [], unread: [] };
	const read = new Set(steps.slice(0, firstOpen).flatMap((step) => (step.kind === "extension" ? step.text : [])));
	const stoppedAt = steps.findLast((step) => step.kind === "user" && step.stopped)?.at;
	for (const step of steps.slice(firstOpen)) {
		const { at, text, images } = step;
		const entry = entries[at];
		if (!entry || at === stoppedAt) continue;
		if (step.kind === "user" && !step.stopped) open.unanswered.push({ entry, message: { text, images, byUser: true } });
		if (step.kind !== "extension") continue;
		const message = { text, images, byUser: false, source: step.source };
		if (entry.type !== "custom_message") open.unanswered.push({ entry, message });
		// Modes add the same hidden reminder to every run, the writer's included.
		else if (entry.customType !== RELAY_NOTICE_MESSAGE && (entry.display || !read.has(text))) {
			open.unread.push({ entry, message });
		}
	}
	return open;
}

function isAnswer(step: Step): boolean {
	return step.kind === "tool" ? step.name !== USER_SHELL : step.kind === "agent" && !step.interrupted;
}

/** The tokens that open messages may take in a successor's first request. */
export function roomForMessages({ contextWindow }: Model<Api>): number {
	return contextWindow > 0 ? Math.max(ROOM.least, contextWindow * ROOM.share - ROOM.less) : Number.MAX_SAFE_INTEGER;
}
