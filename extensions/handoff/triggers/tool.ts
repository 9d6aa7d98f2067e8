/** The `handoff` tool. Its texts are part of every request, so they are as short as they can be. */
import type { AgentToolResult, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { Type } from "typebox";
import { loadNow } from "../../shared/lazy.ts";
import { messageOf, oneLine, plain } from "../../shared/text/text.ts";
import type { Handoffs } from "../core/handoffs.ts";
import { Busy, Postponed } from "../core/request.ts";
import type { RelayLine } from "../views/status.ts";

const GOAL_TOKENS_SHOWN = 50;

/** A relay reads `isPostponed`, to wake its agent when the wait is over. */
type Result = AgentToolResult<{ isPostponed: boolean } | undefined>;

function result(text: string, terminate: boolean, isError = false): Result {
	return { content: [{ type: "text", text }], details: undefined, terminate, isError };
}

export function registerHandoffTool(pi: ExtensionAPI, handoffs: Handoffs, relayLine: RelayLine): void {
	let wasRefused = false;
	pi.on("agent_settled", () => {
		wasRefused = false;
	});

	pi.registerTool({
		name: "handoff",
		label: "Handoff",
		description:
			"Continue in a fresh session. Call only when the user asks for a handoff, or in a relay. Ends your turn.",
		promptGuidelines: ["Suggest `/handoff <goal>` once a plan is agreed, or when the context is long"],
		exposure: "model-only",
		parameters: Type.Object({
			goal: Type.Optional(Type.String({ description: "What to do next" })),
			notes: Type.Optional(
				Type.String({
					description:
						"About 200 words, with exact names and values: what is done, half done, decided or abandoned; traps; pending approvals; next steps. The conversation and git state carry over anyway.",
				}),
			),
			keep: Type.Optional(Type.Array(Type.String(), { description: "Files to copy whole, most useful first" })),
			start: Type.Optional(Type.Boolean({ description: "Skip the user's review" })),
			status: Type.Optional(Type.Boolean({ description: "Only report context usage and limits" })),
		}),
		async execute(_id, { goal, notes, keep: paths, start = false, status }, _signal, _onUpdate, ctx): Promise<Result> {
			if (status) {
				const { statusForModel } = await loadNow(() => import("../views/status.ts"));
				return result(statusForModel(pi, ctx, relayLine), false);
			}
			if (!goal?.trim()) return result("Give a goal, or status: true.", false, true);
			try {
				const { usualDestination } = await loadNow(() => import("../destinations/choose.ts"));
				const destination = usualDestination(pi, ctx);
				const { readToKeep } = await loadNow(() => import("../record/keep.ts"));
				const keep = paths && (await readToKeep(ctx, paths));
				const job = await handoffs.start(ctx, { origin: "tool", destination, goal, notes: notes?.trim(), keep, start });
				await job.takenOver;
				const { heldBy } = job.plan;
				const where = heldBy ? `, in this session, so that nothing is cut off: ${heldBy}` : ".";
				return result(`The handoff follows this turn${where} End your turn.`, true);
			} catch (error) {
				if (error instanceof Busy) return result("A handoff is already under way. End your turn.", true);
				// An agent that does not take no for an answer would loop for ever.
				const endsTurn = wasRefused;
				wasRefused = true;
				if (error instanceof Postponed)
					return { ...result(error.message, endsTurn, true), details: { isPostponed: true } };
				const advice = "Do not hand off again. Finish here, and tell the user where things stand.";
				return result(`${messageOf(error)} ${advice}`.trim(), endsTurn, true);
			}
		},
		renderCall({ goal, status }, theme) {
			const subject = status ? "status" : oneLine(plain(`${goal ?? ""}`), GOAL_TOKENS_SHOWN);
			return new Text(`${theme.fg("toolTitle", theme.bold("handoff"))} ${theme.fg("accent", subject)}`, 0, 0);
		},
	});
}
