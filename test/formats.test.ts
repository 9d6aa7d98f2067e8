/**
 * What users have stored must open in every later release, so never edit the data here or in `fixtures/`. The sessions
 * in `format-1` were written by release 0.1.0, and those in `format-2` by 0.2.0; only their paths were renamed.
 */
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { open, scratch } from "./support/fixtures.ts";
import { callTool, startRpc } from "./support/pi.ts";
import { reply, user } from "./support/sessions.ts";

/** `root` handed off to `middle`, whose own handoff was never sent. */
async function openOldChain(name, format = 1) {
	const world = await scratch();
	const folder = `${import.meta.dirname}/fixtures/format-${format}`;
	for (const file of readdirSync(folder)) {
		world.write(`sessions/${file}`, readFileSync(`${folder}/${file}`, "utf8").replaceAll("/fixture", world.root));
	}
	const pi = await startRpc(world, ["--session", `${world.sessions}/${name}.jsonl`], ({ options }) => options[0]);
	return { world, middle: `${world.sessions}/middle.jsonl`, pi };
}

test.each([1, 2])(
	"a link of format %i leads to its successor, and its sent brief is not offered again",
	async (format) => {
		const { pi, middle } = await openOldChain("root", format);
		expect(pi.notices()).toEqual([]);
		await pi.prompt("/handoff --next");
		expect((await pi.state()).sessionFile).toBe(middle);
	},
);

test.each([1, 2])("an unsent brief of format %i resumes with its held input and its model", async (format) => {
	const { pi, world } = await openOldChain("middle", format);
	await pi.notice(/port the refund code" was never sent/);
	const { conversation, body } = await pi.hop("/handoff --resume");
	expect(conversation).toMatch(/vendor folder[\s\S]*port the refund code[\s\S]*SCRIPTED-NOTES[\s\S]*the changelog/);
	expect([body.model, world.requests.length]).toEqual(["other", 1]);
});

test("0.2.0's chain hands on its words, plan, files, commands and import, and stays searchable", async () => {
	const { pi, world } = await openOldChain("middle", 2);
	const { conversation } = await pi.hop("/handoff --writer none go on");
	const words = ["Never touch the vendor folder.", "keep the old helper?", "Amounts stay integer cents."];
	const work = ["2. Port the refunds", "round.ts", "cents.ts", "expected 3, got 2", "Refunds need a reason."];
	for (const part of [...words, ...work]) expect(conversation).toContain(part);
	expect((await callTool(world, pi, "session_query", { question: "VAT", mode: "search" })).text).toContain("19%");
});

test("0.2.0's unopened side session opens with its draft", async () => {
	const { pi } = await openOldChain("side", 2);
	const { text } = await pi.next(({ method }) => method === "set_editor_text", 0);
	expect((await pi.say(text)).conversation).toMatch(/vendor folder[\s\S]*write the docs/);
});

test("0.1.0's chain hands on its words, files and commands, and stays searchable", async () => {
	const { pi, world } = await openOldChain("middle");
	const { conversation } = await pi.hop("/handoff --writer none go on");
	const words = ["Never touch the vendor folder.", "keep the old helper?", "Amounts stay integer cents."];
	for (const part of [...words, "round.ts", "cents.ts", "make check | wc -l", "make test", "expected 3, got 2"]) {
		expect(conversation).toContain(part);
	}
	expect((await callTool(world, pi, "session_query", { question: "VAT", mode: "search" })).text).toContain("19%");
});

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
	expect(conversation).toMatch(/^OLD-RECORD\n# OLD-GOAL[\s\S]*OLD-NOTES[\s\S]*OPEN\n\nHELD$/m);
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
	expect(conversation).toMatch(/OLD-QUESTION[\s\S]*OLD-RULE[\s\S]*OLD-GOAL/);
	for (const part of ["old.ts", "seen.ts", "make test", "OLD-FAILURE", "side.jsonl", "root.jsonl"]) {
		expect(conversation).toContain(part);
	}
});
