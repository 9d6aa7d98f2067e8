/** The text of the pi-session-query skill. It travels in messages, since a change of the system prompt costs the cache. */
import { readFileSync } from "node:fs";
import { type ExtensionAPI, stripFrontmatter } from "@earendil-works/pi-coding-agent";

const SKILL = new URL("../../skills/pi-session-query/SKILL.md", import.meta.url);

/** Nothing while the tool is off, as it is in some modes. */
export function querySkill(pi: ExtensionAPI): string | undefined {
	if (!pi.getActiveTools().includes("session_query")) return undefined;
	return stripFrontmatter(readFileSync(SKILL, "utf8")).trim();
}
