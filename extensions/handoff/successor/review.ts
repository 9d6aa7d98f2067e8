/** Lets the user read the whole brief while its draft waits, and keeps from the model what they strike out. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { loadNow } from "../../shared/lazy.ts";
import { messagesWithoutStruck, summaryWithoutStruck } from "../record/struck.ts";

export const REVIEW_KEY = "alt+r";

export function registerReview(pi: ExtensionAPI): void {
	pi.registerShortcut(REVIEW_KEY, {
		description: "Review the brief of a handoff",
		handler: async (ctx) => (await loadNow(() => import("./review-screen.ts"))).review(pi, ctx),
	});
	pi.on("context_with_system", ({ messages }, { sessionManager }) => ({
		messages: messagesWithoutStruck(messages, sessionManager.getBranch()),
	}));
	// pi's compaction reads the log, and not what the hook above lets through.
	pi.on("session_before_compact", ({ preparation, branchEntries }) => {
		const { previousSummary, messagesToSummarize, turnPrefixMessages } = preparation;
		preparation.previousSummary = previousSummary && summaryWithoutStruck(previousSummary, branchEntries);
		preparation.messagesToSummarize = messagesWithoutStruck(messagesToSummarize, branchEntries);
		preparation.turnPrefixMessages = messagesWithoutStruck(turnPrefixMessages, branchEntries);
	});
}
