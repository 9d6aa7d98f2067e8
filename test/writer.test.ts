import { expect, test } from "vitest";
import { bash } from "./support/agents.ts";
import { count, gate, open, started } from "./support/fixtures.ts";
import { generateSession } from "./support/generate.ts";
import { tokens } from "./support/meter.ts";
import { assistant, compaction, reply, tool, user } from "./support/sessions.ts";

test("a warm cache serves all but the last reply and the ask, also after a cancelled try", async () => {
	const { pi, world, requests } = await started({ items: generateSession(120_000) });
	const writer = gate(world);
	pi.prompt("/handoff go on");
	await writer.reached();
	await pi.prompt("/handoff --cancel");
	await pi.draft("/handoff go on");
	const { usage, total, last } = requests.at(-1);
	expect([requests.length, total > 120_000]).toEqual([3, true]);
	expect(total - usage.cacheRead).toBe(tokens("Done.") + tokens(last));
});

test.each([
	["a day-old session", 120_000, () => {}],
	["a session larger than the window", 400_000, () => {}],
	[
		"a changed thinking level",
		60_000,
		async (pi) => (await pi.say("Hello.")) && pi.call({ type: "set_thinking_level", level: "low" }),
	],
])("%s is condensed to one request of at most 23,000 tokens", async (_name, size, prepare) => {
	const items = [
		generateSession(size),
		tool("bash", { command: "make" }, "NEWEST-ERROR", { isError: true }),
		reply("It fails."),
	];
	const { pi, requests } = await open({ items });
	await prepare(pi);
	const before = requests.length;
	await pi.draft("/handoff go on");
	expect(requests).toHaveLength(before + 1);
	expect(requests[before].total).toBeLessThan(23_000);
	expect(requests[before].text).toMatch(/\[user\] Make src[\s\S]*NEWEST-ERROR/);
});

test("a session compacted twice keeps the words from before both", async () => {
	const items = [
		user("FIRST-RULE"),
		reply("a"),
		compaction("e1"),
		user("SECOND-RULE"),
		reply("b"),
		compaction("e4"),
		generateSession(30_000),
	];
	const { pi } = await open({ items });
	expect((await pi.hop()).conversation).toMatch(/\[user\] FIRST-RULE[\s\S]*\[user\] SECOND-RULE/);
});

test.each([
	["empty", { text: " " }],
	["only thinking", { thinking: "BAD" }],
	["cut off", { text: "## BAD", stop: "max_tokens" }],
	["a refusal", { text: "I'm sorry, but I can't help with that. BAD" }],
	["a refusal by the provider", { text: "BAD", stop: "refusal" }],
	["a tool call", { text: "## BAD", tools: [bash("echo RAN")] }],
	["a 429", { status: 429, message: "rate limit" }],
	["a 529", { status: 529, message: "Overloaded" }],
	["a dropped stream", { text: "## BAD", drop: true }],
])("a reply that is %s is retried by both writers, and never accepted", async (_name, fault) => {
	const { pi, world, requests } = await started();
	for (const writer of ["agent", "scripted/other"]) {
		gate(world).release(fault);
		const first = await pi.hop(`/handoff --writer ${writer} go on`);
		expect([count(first.text, "SCRIPTED-NOTES"), count(first.text, "BAD")]).toEqual([1, 0]);
	}
	expect(requests).toHaveLength(7);
	expect(pi.events.filter(({ type }) => type === "tool_execution_start")).toEqual([]);
});

test.each([
	[{ status: 401, message: "invalid x-api-key" }, /invalid x-api-key/],
	[{ status: 529, message: "Overloaded" }, /Overloaded/],
	[{ tools: [bash("true")] }, /called a tool/],
])("a lasting fault %j is reported as what it is, and leaves no trace in the context", async (fault, cause) => {
	const { pi, world, parent } = await started({ script: ({ isWriter }) => (isWriter ? fault : undefined) });
	for (const writer of ["agent", "scripted/other"]) {
		const [notice, ...more] = await pi.told(`/handoff --writer ${writer} go on`);
		expect([notice, more]).toEqual([expect.stringMatching(cause), []]);
		expect(notice).toMatch(/^Handoff failed[\s\S]*--writer none/);
		await pi.idle();
	}
	expect((await pi.say("Carry on.")).conversation).toBe("Start on the parser.\nDone.\nCarry on.");
	expect((await pi.state()).sessionId).toBe(parent.sessionId);
	const before = world.requests.length;
	await pi.draft("/handoff --writer none go on");
	expect(world.requests).toHaveLength(before);
});

test("thinking never becomes prompt text", async () => {
	const thought = assistant([
		{ type: "thinking", thinking: "PRIVATE-THOUGHT" },
		{ type: "text", text: "Fine." },
	]);
	const { pi, requests } = await open({ items: [generateSession(30_000), user("Think."), thought] });
	await pi.hop();
	expect(requests.map(({ text }) => count(text, "PRIVATE-THOUGHT"))).toEqual([0, 0]);
});

test.each(["warm", "cold"])("on a %s cache the writer sees only what a later extension lets through", async (cache) => {
	const redactor = `export default (pi) => pi.on("context", ({ messages }) => ({
		messages: messages.map((m) => (m.toolName === "vault" ? { ...m, content: [{ type: "text", text: "REDACTED" }] } : m)),
	}));`;
	const items = [generateSession(30_000), tool("vault", {}, "CLASSIFIED"), reply("Read.")];
	const { pi, requests } = await (cache === "warm" ? started : open)({ items, after: [redactor] });
	await pi.draft("/handoff go on");
	expect([requests.at(-1).text.includes("REDACTED"), count(requests.at(-1).text, "CLASSIFIED")]).toEqual([true, 0]);
});

test("another extension's nudge after the writer's turn is not taken for the notes", async () => {
	const nudger = `export default (pi) => pi.on("agent_end", ({ messages }) => {
		if (messages.some(({ customType }) => customType === "handoff-trigger")) pi.sendUserMessage("NUDGE", { deliverAs: "followUp" });
	});`;
	const { pi } = await started({ after: [nudger] });
	expect(await pi.draft("/handoff go on")).toMatch(/SCRIPTED-NOTES[\s\S]*NUDGE/);
	await pi.say(pi.editorTexts()[0]);
	expect((await pi.hop("/handoff --writer none")).conversation).not.toMatch(/^- \[user\].*NUDGE/m);
});
