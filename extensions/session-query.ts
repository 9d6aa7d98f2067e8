/** The query extension: the `session_query` tool and its skill. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { createLoopReader } from "./session-query/loop-reader.ts";
import { registerSkill } from "./session-query/skill.ts";
import { Query, type QueryDetails } from "./session-query/tool-shape.ts";
import { keepUnsavedParents, unsaved } from "./session-query/unsaved.ts";
import { registerAnswerFooter, view } from "./session-query/view.ts";
import { versionProblem } from "./shared/pi-version.ts";
import { watchSettings } from "./shared/settings.ts";

/** Loaded at the first query, which keeps the search engine out of pi's start. */
let engine: Promise<typeof import("./session-query/query.ts")> | undefined;

export default function sessionQuery(pi: ExtensionAPI): void {
	// The handoff extension says so.
	if (versionProblem()) return;
	watchSettings(pi);
	registerSkill(pi);
	keepUnsavedParents(pi);
	registerAnswerFooter(pi);
	const readInLoop = createLoopReader(pi);
	pi.registerTool<typeof Query, QueryDetails | undefined>({
		name: "session_query",
		label: "Session query",
		description:
			"Look up details in earlier sessions: what was said, decided, run or read. Use their language and words.",
		parameters: Query,
		annotations: { readOnlyHint: true },
		...view,
		async execute(id, query, signal, onUpdate, ctx) {
			engine ??= import("./session-query/query.ts");
			const report = (text: string): void => onUpdate?.({ content: [{ type: "text", text }], details: undefined });
			const call = { pi, ctx, id, progress: { signal, report }, unsaved, readInLoop };
			const { text, images = [], ...details } = await (await engine).runQuery(call, query);
			return { content: [{ type: "text", text }, ...images], details };
		},
	});
}
