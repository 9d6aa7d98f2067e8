/**
 * Records and imports bring the skill's text with them. A draft that is pasted into some other session does not, so
 * there the text follows as a message. In the system prompt it would cost the session its cache.
 */
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { AgentMessage } from "../shared/session/steps.ts";
import { namesParent } from "../shared/session/stored.ts";
import { querySkill } from "../shared/skill.ts";

export function registerSkill(pi: ExtensionAPI): void {
	pi.on("before_agent_start", (event, { sessionManager }) => {
		if (event.messageType !== "user" || !namesParent(event.prompt)) return undefined;
		const content = querySkill(pi);
		if (!content || sessionManager.buildSessionProjection().messages.some(namesTool)) return undefined;
		return { message: { customType: "handoff-skill", content, display: false } };
	});
}

function namesTool(message: AgentMessage): boolean {
	if (message.role === "compactionSummary") return message.summary.includes("session_query");
	return message.role === "custom" && contentText(message.content).includes("session_query");
}
