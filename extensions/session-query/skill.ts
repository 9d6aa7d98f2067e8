/**
 * Records and imports bring the skill's text with them. A draft that is pasted into some other session does not, so
 * there the text follows as a message. In the system prompt it would cost the session its cache.
 */
import { readFileSync } from "node:fs";
import { contentText } from "@earendil-works/pi-ai";
import { type ExtensionAPI, stripFrontmatter } from "@earendil-works/pi-coding-agent";
import type { AgentMessage } from "../shared/steps.ts";
import { namesParent } from "../shared/stored.ts";

const SKILL = new URL("../../skills/pi-session-query/SKILL.md", import.meta.url);

export function registerSkill(pi: ExtensionAPI): void {
	pi.on("before_agent_start", (event, { sessionManager }) => {
		if (event.messageType !== "user" || !namesParent(event.prompt)) return undefined;
		if (!pi.getActiveTools().includes("session_query")) return undefined;
		if (sessionManager.buildSessionProjection().messages.some(namesTool)) return undefined;
		const content = stripFrontmatter(readFileSync(SKILL, "utf8")).trim();
		return { message: { customType: "handoff-skill", content, display: false } };
	});
}

function namesTool(message: AgentMessage): boolean {
	if (message.role === "compactionSummary") return message.summary.includes("session_query");
	return message.role === "custom" && contentText(message.content).includes("session_query");
}
