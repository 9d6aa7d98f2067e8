/** The query extension: the `session_query` tool and its skill. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { registerSkill } from "./session-query/skill.ts";
import { prepareArguments, Query, type QueryDetails } from "./session-query/tool-shape.ts";
import { keepUnsavedParents } from "./session-query/unsaved.ts";
import { view } from "./session-query/view.ts";
import { loadNow } from "./shared/lazy.ts";
import { versionProblem } from "./shared/pi-version.ts";
import { watchSettings } from "./shared/settings.ts";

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
