/** Keeps what this package adds to a session from making a request that a provider refuses. The log is left as it is. */
import { type AssistantMessage, contentText, type ToolCall, type UserMessage } from "@earendil-works/pi-ai";
import { convertToLlm } from "@earendil-works/pi-coding-agent";
import type { AgentMessage } from "../../shared/session/steps.ts";
import { TRIGGER_MESSAGE } from "../../shared/session/stored.ts";
import { paragraphs, tagged } from "../../shared/text/text.ts";
import { isStandIn } from "./turns.ts";

const BRIDGE = "I have read these results.";
/** Mistral's templates want an id of nine letters and digits. */
const CALL: ToolCall = { type: "toolCall", id: "handoff00", name: "handoff", arguments: { goal: "(in the result)" } };

/** A brief in this session's place is a compaction's summary. */
export function isOurs(message: AgentMessage): boolean {
	if (message.role === "toolResult") return message.toolName === "handoff";
	return (
		message.role === "compactionSummary" || (message.role === "custom" && message.customType.startsWith("handoff-"))
	);
}

/** pi leaves out failed and empty replies, and for most models moves every system message to the start. */
function takesTurn(message: AgentMessage): boolean {
	if (message.role === "bashExecution") return !message.excludeFromContext;
	if (message.role !== "assistant") return message.role !== "system";
	const hasContent =
		message.content.some(({ type }) => type === "toolCall") || contentText(message.content).trim() !== "";
	return hasContent && message.stopReason !== "error" && message.stopReason !== "aborted";
}

/** Every kind of message but these is sent as the user's. */
function isUsersTurn({ role }: AgentMessage): boolean {
	return role !== "assistant" && role !== "toolResult" && role !== "system";
}

/**
 * Some chat templates refuse two user messages in a row, and a user message after a tool result. Only messages next to
 * ours are mended, and the same way in each request, so the prompt cache holds.
 */
export function alternateRoles(messages: AgentMessage[]): AgentMessage[] {
	const mended: AgentMessage[] = [];
	/** One of our messages came since the last reply. */
	let followsOurs = false;
	for (const message of messages) {
		const at = mended.findLastIndex(takesTurn);
		const previous = mended[at];
		const isMended = takesTurn(message) && isUsersTurn(message) && (followsOurs || isOurs(message));
		if (isMended && previous?.role === "toolResult") mended.push(replyOf([{ type: "text", text: BRIDGE }]), message);
		else if (isMended && previous && isUsersTurn(previous)) mended.push(joined([...mended.splice(at, 1), message]));
		else mended.push(message);
		if (!takesTurn(message)) continue;
		followsOurs = isOurs(message) || (followsOurs && message.role !== "assistant");
	}
	return mended;
}

function joined(messages: AgentMessage[]): UserMessage {
	const content = (convertToLlm(messages) as UserMessage[]).flatMap(({ content }) =>
		typeof content === "string" ? [{ type: "text" as const, text: content }] : content,
	);
	return { role: "user", content, timestamp: messages.at(-1)?.timestamp ?? 0 };
}

/** The question counts as one of our messages, so it too is joined to those before it. */
export function askAsUser(messages: AgentMessage[], ask: string): AgentMessage[] {
	return [
		...messages,
		{ role: "custom", customType: "handoff-ask", content: ask, display: false, timestamp: Date.now() },
	];
}

/**
 * Asks as the result of a tool call. Many local models' templates render the last run without its reasoning once a user
 * message follows it, and the server then has to read all of that run again. Unanswered messages go into the result too.
 */
export function askAsResult(messages: AgentMessage[], ask: string): AgentMessage[] {
	const at = messages.findLastIndex((message) => takesTurn(message) && !isUsersTurn(message));
	const last = messages[at];
	if (!last) return askAsUser(messages, ask);
	const later = messages.slice(at + 1);
	const unanswered = later.some(isUsersTurn) && contentText(joined(later.filter(isUsersTurn)).content);
	const text = paragraphs(unanswered && tagged("unanswered-messages", unanswered), ask);
	return [
		...messages.slice(0, at),
		...(last.role === "assistant" ? [{ ...last, content: [...last.content, CALL] }] : [last, replyOf([CALL])]),
		{
			role: "toolResult",
			toolCallId: CALL.id,
			toolName: CALL.name,
			content: [{ type: "text", text }],
			isError: false,
			timestamp: Date.now(),
		},
	];
}

/** A reply that no model wrote. It has no usage, so pi does not take it for a measure of the context. */
function replyOf(content: AssistantMessage["content"]): AssistantMessage {
	const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
	const usage = { ...none, totalTokens: 0, cost: { ...none, total: 0 } };
	return { role: "assistant", content, api: "", provider: "", model: "", usage, stopReason: "stop", timestamp: 0 };
}

export function isTrigger(message: AgentMessage): message is Extract<AgentMessage, { role: "custom" }> {
	return message.role === "custom" && message.customType === TRIGGER_MESSAGE;
}

/**
 * A crash or `/tree` can part an entry from the later one that hides it from the model. Such are the trigger and the reply of a turn
 * of our own, and a tool result that was copied without its call for another extension to read.
 */
export function withoutLeftovers(messages: AgentMessage[]): AgentMessage[] {
	const blocks = messages.flatMap((message) => (message.role === "assistant" ? message.content : []));
	const calls = new Set(blocks.map((block) => block.type === "toolCall" && block.id));
	return messages.filter((message) =>
		message.role === "toolResult" ? calls.has(message.toolCallId) : !isTrigger(message) && !isStandIn(message),
	);
}
