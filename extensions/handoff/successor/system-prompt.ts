/**
 * pi logs the system prompt with a session's first run, which in a successor is after the record. A model that takes
 * system messages in the middle of a conversation would then get no system prompt at its start.
 */
import { getCurrentSystemMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext, SessionManager } from "@earendil-works/pi-coding-agent";

/** The parent's prompt is cached, and in the log it comes first also where this package is not installed. */
export function copySystemPrompt(parent: ExtensionContext["sessionManager"], successor: SessionManager): void {
	const prompt = getCurrentSystemMessage(parent.buildSessionProjection().messages);
	if (prompt) successor.appendMessage(prompt);
}

/** For successors that have no copy. */
export function keepSystemPromptFirst(pi: ExtensionAPI): void {
	pi.on("context_with_system", ({ messages }) => {
		const at = messages.findIndex(({ role }) => role === "system");
		return at > 0 ? { messages: [...messages.slice(at, at + 1), ...messages.toSpliced(at, 1)] } : undefined;
	});
}
