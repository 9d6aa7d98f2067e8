/** Format version 1, written out in full. What users have stored must open in every later release, so never edit it. */
import { expect, test } from "vitest";
import { open } from "./support/fixtures.ts";
import { reply, user } from "./support/sessions.ts";

const common = {
	version: 1,
	id: "first",
	goal: "OLD-GOAL",
	facts: {
		words: [{ text: "OLD-RULE", asked: "OLD-QUESTION" }],
		modified: ["old.ts"],
		read: ["seen.ts"],
		dropped: { words: 2, modified: 0, read: 0 },
		checks: [{ command: "make test", outcome: "failed", output: "OLD-FAILURE", stale: false }],
		lineage: [{ id: "root", path: "/sessions/root.jsonl", name: "Root" }],
		imports: [],
		startedAt: "2027-01-01T00:00:00.000Z",
	},
	setup: { models: ["scripted/other"], level: "low", tools: ["read"] },
	card: { contextTokens: 1000, cost: 0.01, lastReply: "Bye." },
};
const message = (text) => ({ text, images: [], byUser: true });
const entry = (customType, data) => ({ type: "custom", customType, data: { version: 1, ...data } });
const shown = (customType, details) => ({
	type: "custom_message",
	customType,
	content: "Text.",
	display: true,
	details,
});

test("a parent's brief, held input and link", async () => {
	const { pi } = await open({
		items: [
			user("Hello."),
			reply("Bye."),
			entry("handoff-held", { id: "cancelled", message: message("RETURNED") }),
			entry("handoff-returned", { id: "cancelled" }),
			entry("handoff-held", { id: "first", message: message("HELD") }),
			entry("handoff-brief", {
				...common,
				goalByUser: true,
				record: "OLD-RECORD",
				notes: "OLD-NOTES",
				unanswered: [message("OPEN")],
			}),
			entry("handoff-link", { id: "first", path: "/sessions/never-written.jsonl" }),
		],
	});
	const { conversation, body } = await pi.hop("/handoff --resume");
	expect(conversation).toMatch(/^OLD-RECORD\n# OLD-GOAL[\s\S]*OLD-NOTES[\s\S]*OPEN\n\nHELD$/);
	expect([body.model, pi.editorTexts().length]).toEqual(["other", 1]);
});

test("a successor's record, import and relay", async () => {
	const { pi } = await open({
		items: [
			shown("handoff-record", { ...common, draft: "# OLD-GOAL\nOLD-NOTES", generated: "OLD-NOTES" }),
			entry("handoff-relay", {
				task: "OLD-TASK",
				step: 3,
				maxSteps: 9,
				spent: 1.5,
				maxCost: 4,
				model: "scripted/main",
				ended: "turned off",
			}),
			user("# OLD-GOAL\nOLD-NOTES"),
			shown("handoff-import", { version: 1, source: { id: "side", path: "/sessions/side.jsonl" }, cost: 0 }),
			reply("Working."),
		],
	});
	expect((await pi.told("/handoff-relay --status"))[0]).toMatch(
		/turned off: 3 of 9 handoffs, \$1\.50 of \$4\.00[\s\S]*OLD-TASK/,
	);
	const { conversation } = await pi.hop("/handoff --writer none");
	expect(conversation).toMatch(
		/2 messages left out[\s\S]*OLD-QUESTION\] OLD-RULE\n- OLD-GOAL\n[\s\S]*old\.ts[\s\S]*seen\.ts[\s\S]*OLD-FAILURE[\s\S]*side\.jsonl[\s\S]*root\.jsonl/,
	);
	expect(conversation).not.toContain("OLD-NOTES");
});
