/** The `handoff` tool. Its texts are part of every request, so they are as short as they can be. */
import { Text } from "@earendil-works/pi-tui";
import { Type } from "typebox";
import { messageOf, oneLine, plain } from "../../shared/text.ts";
import type { Host } from "../core/job.ts";
import { performHandoff } from "../core/perform.ts";
import { activeRelay } from "../relay/state.ts";

export function registerHandoffTool(host: Host): void {
	let refused = false;
	host.pi.on("agent_settled", () => {
		refused = false;
	});

	host.pi.registerTool({
		name: "handoff",
		label: "Handoff",
		description:
			"Continue in a fresh session. Call only when the user asks for a handoff, or in a relay. Ends your turn.",
		promptGuidelines: ["Suggest `/handoff <goal>` once a plan is agreed, or when the context is long"],
		exposure: "model-only",
		parameters: Type.Object({
			goal: Type.String({ description: "What to do next" }),
			notes: Type.Optional(
				Type.String({
					description:
						"Markdown, under 500 words: progress, decisions and why, critical context, next steps. Mark assumptions and pending approvals. User messages, files and git state carry over anyway.",
				}),
			),
			start: Type.Optional(Type.Boolean({ description: "Skip the user's review" })),
		}),
		async execute(_id, { goal, notes, start = false }, _signal, _onUpdate, ctx) {
			const result = (text: string, terminate: boolean, isError = false) => ({
				content: [{ type: "text" as const, text }],
				details: undefined,
				terminate,
				isError,
			});
			if (host.state.job) return result("A handoff is already under way. End your turn.", true);
			try {
				const request = { goal, notes: notes?.trim(), start: start || activeRelay(ctx) !== undefined };
				void performHandoff(host, ctx, { origin: "tool", ...request });
				return result("The handoff follows this turn. End your turn.", true);
			} catch (error) {
				// An agent that does not take no for an answer would loop for ever.
				const again = refused;
				refused = true;
				return result(
					`${messageOf(error)} Do not hand off again. Finish here, and tell the user where things stand.`,
					again,
					true,
				);
			}
		},
		renderCall: ({ goal }, theme) =>
			new Text(
				`${theme.fg("toolTitle", theme.bold("handoff"))} ${theme.fg("accent", oneLine(plain(`${goal ?? ""}`), 50))}`,
				0,
				0,
			),
	});
}
