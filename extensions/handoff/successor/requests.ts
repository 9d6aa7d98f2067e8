/** The one hook that shapes each request: without what the user struck out, and in a form that its provider takes. */

import { isContextOverflow, isRetryableAssistantError } from "@earendil-works/pi-ai";
import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import { loadNow } from "../../shared/lazy.ts";
import type { AgentMessage } from "../../shared/session/steps.ts";
import { allOf } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import { alternateRoles, isOurs, withoutLeftovers } from "../notes/outgoing.ts";
import { isOwnTurnUnderWay, lastRequests, withdraw } from "../notes/turns.ts";
import { noteRequest } from "../record/seen.ts";

const LEFT_OUT = { type: "text", text: "(An image is left out here, because the provider refused it.)" } as const;

export function shapeRequests(pi: ExtensionAPI): void {
	/** The data of images that are left out. */
	const refused = new Set<string>();
	/** The images of the last request, if it held a brief. */
	let sent: string[] = [];
	/** Left out on trial: if the request fails without them too, they were not the cause. */
	let suspects: string[] = [];

	pi.on("context_with_system", async (event, ctx) => {
		const branch = ctx.sessionManager.getBranch();
		const struck = await loadStruck(branch);
		const seen = withPromptFirst(struck?.messagesWithoutStruck(event.messages, branch) ?? event.messages);
		noteRequest(pi, seen);
		// Such a turn makes its own request from these messages.
		if (isOwnTurnUnderWay(pi)) return { messages: seen };
		lastRequests.set(pi, { messages: seen, prompt: ctx.getSystemPrompt() });
		const kept = withoutLeftovers(seen);
		const messages = refused.size > 0 ? kept.map((message) => withoutImages(message, refused)) : kept;
		sent = messages.some(isOurs) ? messages.flatMap(imagesOf) : [];
		return { messages: alternateRoles(messages) };
	});

	// pi's compaction reads the log, and not what the hook above lets through.
	pi.on("session_before_compact", async ({ preparation, branchEntries }) => {
		const struck = await loadStruck(branchEntries);
		if (!struck) return;
		const { previousSummary, messagesToSummarize, turnPrefixMessages } = preparation;
		preparation.previousSummary = previousSummary && struck.summaryWithoutStruck(previousSummary, branchEntries);
		preparation.messagesToSummarize = struck.messagesWithoutStruck(messagesToSummarize, branchEntries);
		preparation.turnPrefixMessages = struck.messagesWithoutStruck(turnPrefixMessages, branchEntries);
	});

	// A compaction gets a session past an image that its provider refuses, so a brief that carries one has to as well.
	pi.on("message_end", ({ message }, ctx) => {
		if (message.role !== "assistant" || isOwnTurnUnderWay(pi)) return;
		const hasFailed = message.stopReason === "error" || message.stopReason === "aborted";
		if (isRetryableAssistantError(message)) return;
		if (hasFailed) for (const image of suspects) refused.delete(image);
		else if (suspects.length > 0) tell(ctx, "The provider refused an image, so images so far are left out.", "warning");
		const isRefusal = message.stopReason === "error" && !isContextOverflow(message) && suspects.length === 0;
		suspects = isRefusal ? sent : [];
		if (suspects.length === 0) return;
		for (const image of suspects) refused.add(image);
		const off = pi.on("agent_before_settle", ({ entries }) => {
			off();
			const reply = ctx.sessionManager.getBranch().findLast((entry) => entry.type === "message");
			const isLast = reply?.type === "message" && reply.message === message;
			return isLast ? { entries: [...entries, withdraw(reply.id)], continue: true } : undefined;
		});
	});
}

/** Most sessions have nothing struck out, and need not load the code that reads a record. */
async function loadStruck(branch: SessionEntry[]): Promise<typeof import("../record/struck.ts") | undefined> {
	return allOf("handoff-struck", branch).length > 0 ? loadNow(() => import("../record/struck.ts")) : undefined;
}

function imagesOf(message: AgentMessage): string[] {
	if (!("content" in message) || !Array.isArray(message.content)) return [];
	return message.content.flatMap((block) => (block.type === "image" ? block.data : []));
}

function withoutImages(message: AgentMessage, images: Set<string>): AgentMessage {
	if (!("content" in message) || !Array.isArray(message.content)) return message;
	const content = message.content.map((block) => (block.type === "image" && images.has(block.data) ? LEFT_OUT : block));
	return { ...message, content } as AgentMessage;
}

/**
 * pi logs the system prompt with a session's first run. In a successor that has no copy of its parent's, that is after
 * the record, and a model that takes system messages in mid-conversation would get no prompt at its start.
 */
function withPromptFirst(messages: AgentMessage[]): AgentMessage[] {
	const at = messages.findIndex(({ role }) => role === "system");
	return at > 0 ? [...messages.slice(at, at + 1), ...messages.toSpliced(at, 1)] : messages;
}
