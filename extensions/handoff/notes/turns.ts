/** The part of a turn of our own (`own-turn.ts`) that has to be there from pi's start. The rest loads with a handoff. */
import { type AssistantMessage, contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext, SessionBoundaryDraft } from "@earendil-works/pi-coding-agent";
import type { AgentMessage } from "../../shared/session/steps.ts";

/** The turn under way, as the function that ends it. An automatic handoff may take the place of an import's. */
export const ownTurns = new WeakMap<ExtensionAPI, () => void>();
/** The last request that was not ours, by which the cache is judged. Unknown in a session that was just resumed. */
export const lastRequests = new WeakMap<ExtensionAPI, { messages: AgentMessage[]; prompt: string }>();
/** The text of the stand-in that the terminal is about to draw. */
const undrawn = new WeakMap<ExtensionAPI, string>();

export function isOwnTurnUnderWay(pi: ExtensionAPI): boolean {
	return ownTurns.has(pi);
}

export function withdraw(targetId: string): SessionBoundaryDraft {
	return { type: "context_edit", targetId, replacement: null };
}

/**
 * What takes the place of a writer's reply in the log. Other extensions act on the last reply, as for a commit message,
 * and do not see that ours was withdrawn. So it repeats the reply that they would have got without the writer's turn.
 * Without its calls, it can run no tool.
 */
export function standIn(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	reply: AssistantMessage,
): AssistantMessage & { handoffStandIn: true } {
	const last = ctx.sessionManager
		.getBranch()
		.flatMap((entry) => (entry.type === "message" && entry.message.role === "assistant" ? entry.message : []))
		.at(-1);
	const text = contentText(last?.content ?? "");
	undrawn.set(pi, text.trim());
	// pi would answer a reply that was cut off with a compaction.
	const stopReason = reply.stopReason === "error" || reply.stopReason === "aborted" ? reply.stopReason : "stop";
	return { ...reply, content: text ? [{ type: "text", text }] : [], stopReason, handoffStandIn: true };
}

export function isStandIn(message: AgentMessage): boolean {
	return "handoffStandIn" in message;
}

/**
 * On screen, a repeated reply would puzzle. A live message has no id, so there a stand-in is known by its text, once, and
 * only until the next reply begins: pi may redraw the chat from the log first, and never draw the live one.
 */
export function hideStandIns(pi: ExtensionAPI): void {
	let session: ExtensionContext["sessionManager"] | undefined;
	pi.on("session_start", (_event, ctx) => {
		session = ctx.sessionManager;
	});
	pi.on("message_start", ({ message }) => void (message.role === "assistant" && undrawn.delete(pi)));
	pi.registerMarkdownTransformer((text, { messageType, messageId }) => {
		if (messageType !== "assistant") return text;
		const entry = messageId ? session?.getEntry(messageId) : undefined;
		const isHidden = messageId
			? entry?.type === "message" && isStandIn(entry.message)
			: text === undrawn.get(pi) && undrawn.delete(pi);
		return isHidden ? "(Notes were written here.)" : text;
	});
}
