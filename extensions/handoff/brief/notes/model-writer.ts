/** Notes from a model that the user named, by a side call on the condensed transcript. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { faultOfNotes, type Reply } from "../../../shared/reply.ts";
import { type SideCall, sideCall } from "../../../shared/side-call.ts";
import type { Step } from "../../../shared/steps.ts";
import { paragraphs } from "../../../shared/text.ts";
import { TRANSCRIPT_READER } from "./ask.ts";
import { condense, condensedBudget } from "./condense.ts";

interface Order extends Pick<SideCall, "model" | "level" | "signal" | "onText"> {
	steps: Step[];
	goal: string;
	ask: string;
}

export function writeAside(pi: ExtensionAPI, ctx: ExtensionContext, order: Order): Promise<Reply> {
	const { steps, goal, ask, ...call } = order;
	const prompt = (scale: number): string => paragraphs(condense(steps, goal, condensedBudget(call.model) * scale), ask);
	return sideCall(pi, ctx, { ...call, kind: "handoff", system: TRANSCRIPT_READER, prompt, judge: faultOfNotes });
}
