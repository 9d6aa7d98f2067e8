/** The least that a line of a session file must hold for the rest of this package to rely on pi's types for it. */
import type { SessionEntry, SessionHeader } from "@earendil-works/pi-coding-agent";

type Fields = Record<string, unknown>;

const isObject = (value: unknown): value is Fields => typeof value === "object" && value !== null;
const hasText = (value: Fields, ...keys: string[]): boolean => keys.every((key) => typeof value[key] === "string");

export function isHeader(value: unknown): value is SessionHeader {
	return isObject(value) && value.type === "session" && hasText(value, "id");
}

export function isEntry(value: unknown): value is SessionEntry {
	if (!isObject(value)) return false;
	switch (value.type) {
		case "message":
			return isObject(value.message) && isMessage(value.message);
		case "custom_message":
			return isContent(value.content);
		case "context_edit":
			return !value.replacement || (isObject(value.replacement) && isContent(value.replacement.content));
		case "compaction":
		case "branch_summary":
			return hasText(value, "summary");
		case "session_info":
			return value.name === undefined || hasText(value, "name");
		default:
			// pi may add kinds of entry, but a message under another type would be lost unnoticed.
			return hasText(value, "type") && !isObject(value.message);
	}
}

function isMessage(message: Fields): boolean {
	if (message.role === "bashExecution") return hasText(message, "command", "output");
	if (message.role === "compactionSummary" || message.role === "branchSummary") return hasText(message, "summary");
	if (message.role === "toolResult" && !hasText(message, "toolName")) return false;
	return hasText(message, "role") && isContent(message.content ?? (message.role === "custom" ? undefined : ""));
}

function isContent(content: unknown): boolean {
	if (!Array.isArray(content)) return typeof content === "string";
	return content.every((block) => isObject(block) && (block.type !== "toolCall" || hasText(block, "name")));
}
