/** The query extension: the `session_query` tool and its skill. */
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { prepareArguments, Query, type QueryDetails, view } from "./session-query/tool.ts";
import { keepUnsavedParents } from "./session-query/unsaved.ts";
import { loadNow } from "./shared/lazy.ts";
import { versionProblem } from "./shared/pi-version.ts";
import type { AgentMessage } from "./shared/session/steps.ts";
import { namesParent } from "./shared/session/stored.ts";
import { watchSettings } from "./shared/settings.ts";
import { querySkill } from "./shared/skill.ts";

export default function sessionQuery(pi: ExtensionAPI): void {
	// handoff.ts reports the version problem.
	if (versionProblem()) return;
	watchSettings(pi);
	registerSkill(pi);
	keepUnsavedParents(pi);
	pi.registerTool<typeof Query, QueryDetails | undefined>({
		name: "session_query",
		label: "Session query",
		description: "Find what was said, decided, run or read in earlier sessions and compacted history.",
		parameters: Query,
		prepareArguments,
		annotations: { readOnlyHint: true },
		...view,
		async execute(_id, query, signal, onUpdate, ctx) {
			const { runQuery } = await loadNow(() => import("./session-query/query.ts"));
			const report = (text: string): void => onUpdate?.({ content: [{ type: "text", text }], details: undefined });
			const { text, images = [], ...details } = await runQuery({ pi, ctx, signal, report }, query);
			return { content: [{ type: "text", text }, ...images], details };
		},
	});
}

/**
 * Records and imports bring the skill's text with them. A draft that is pasted into some other session does not, so
 * there the text follows as a message. In the system prompt it would cost the session its cache.
 */
function registerSkill(pi: ExtensionAPI): void {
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
