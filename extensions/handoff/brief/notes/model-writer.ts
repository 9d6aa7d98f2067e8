/** Notes from a side call on the condensed transcript: for another model, and for imports. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { faultOfNotes } from "../../../shared/reply.ts";
import { type SideCall, sideCall } from "../../../shared/side-call.ts";
import type { Step } from "../../../shared/steps.ts";
import { paragraphs } from "../../../shared/text.ts";
import { type Notes, TRANSCRIPT_READER } from "./ask.ts";
import { condense, condensedBudget } from "./condense.ts";

type Order = Pick<SideCall, "model" | "level" | "signal" | "onText"> & { steps: Step[]; goal: string; ask: string };

export function writeAside(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	{ steps, goal, ask, ...call }: Order,
): Promise<Notes> {
	const prompt = (scale: number): string => paragraphs(condense(steps, goal, condensedBudget(call.model) * scale), ask);
	return sideCall(pi, ctx, { ...call, kind: "handoff", system: TRANSCRIPT_READER, prompt, judge: faultOfNotes });
}
