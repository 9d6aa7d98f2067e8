/** Notes from a model that the user named, by a side call on the condensed transcript. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Reply } from "../../shared/model/reply.ts";
import { type SideCall, sideCall } from "../../shared/model/side-call.ts";
import { TRANSCRIPT_READER } from "./ask.ts";
import { condensedBudget } from "./condense.ts";

interface Order extends Pick<SideCall, "model" | "level" | "form" | "signal" | "onText"> {
	/** Builds the request within a budget. */
	prompt: (budget: number) => string;
}

export function writeAside(pi: ExtensionAPI, ctx: ExtensionContext, order: Order): Promise<Reply> {
	const prompt = (scale: number): string => order.prompt(condensedBudget(order.model) * scale);
	return sideCall(pi, ctx, { ...order, kind: "handoff", system: TRANSCRIPT_READER, prompt });
}
