/** Adds the skill to the prompt of a session that has something to look up. Other sessions pay nothing for it. */
import { readFileSync } from "node:fs";
import { type ExtensionAPI, stripFrontmatter } from "@earendil-works/pi-coding-agent";
import { liveSession } from "../shared/session-file.ts";
import { namesParent } from "../shared/stored.ts";
import { relativesOf } from "./relatives.ts";

const SKILL = new URL("../../skills/pi-session-query/SKILL.md", import.meta.url);

export function registerSkill(pi: ExtensionAPI): void {
	// Once added, it stays: a prompt that changes between runs misses the cache.
	let text: string | undefined;
	pi.on("before_agent_start", (event, ctx) => {
		if (!pi.getActiveTools().includes("session_query")) return;
		const isParentNamed = event.messageType === "user" && namesParent(event.prompt);
		if (!text && !isParentNamed && relativesOf(liveSession(ctx)).length === 0) return;
		text ??= stripFrontmatter(readFileSync(SKILL, "utf8")).trim();
		event.systemPromptOptions.sections.earlier_sessions = text;
	});
}
