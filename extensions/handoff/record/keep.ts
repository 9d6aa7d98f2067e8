/** The files that an agent names when it hands off with notes of its own. */
import type { ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import { type Step, stepsOfMessages } from "../../shared/session/steps.ts";

/** More would not fit a record. */
const MOST_FILES = 20;

/** They are read as the agent would read them, so other extensions' permissions and redactions apply. */
export async function readToKeep(ctx: ExtensionToolContext, paths: string[]): Promise<Step[]> {
	const steps: Step[] = [];
	for (const path of paths.slice(0, MOST_FILES)) {
		const { result, isError } = await ctx.executeTool("read", { path });
		const call = { toolCallId: `keep ${path}`, toolName: "read", timestamp: Date.now() };
		const [step] = stepsOfMessages([{ role: "toolResult", ...call, content: result.content, isError }]);
		if (step?.kind === "tool") steps.push({ ...step, args: { path } });
	}
	return steps;
}
