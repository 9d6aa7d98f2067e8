/** Other extensions' state across a handoff. */
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bash } from "./support/agents.ts";
import { act, extension, open, scratch, started, toolsOf } from "./support/fixtures.ts";
import { runPrint, startRpc } from "./support/pi.ts";
import { reply, tool, user } from "./support/sessions.ts";
import { entriesOf, PACKAGE, PI_PACKAGE } from "./support/world.ts";

const example = (name) => join(PI_PACKAGE, "examples/extensions", name);
const PLAN_MODE = example("plan-mode/index.ts");
const state = (customType, data) => ({ type: "custom", customType, data });

async function successorOf(pi, command = "/handoff --writer none go on") {
	const request = await pi.hop(command);
	const entries = entriesOf((await pi.state()).sessionFile);
	const states = entries.filter(({ type, customType }) => type === "custom" && !customType.startsWith("handoff-"));
	const { details } = entries.find(({ customType }) => customType === "handoff-record");
	return { request, details, states: states.map(({ customType, data }) => [customType, data]) };
}

describe.each([
	["before", (other) => [other, PACKAGE]],
	["after", (other) => [PACKAGE, other]],
])("beside an extension that is loaded %s this one", (_order, beside) => {
	test("plan mode holds over two hops, and ending it gives the tools back", async () => {
		const { pi, world } = await started({ packages: beside(PLAN_MODE) });
		await pi.prompt("/plan");
		await pi.hop();
		expect(toolsOf(await pi.hop())).not.toContain("write");
		await act(world, pi, "Try it.", [bash("echo changed > during.txt")]);
		expect(existsSync(join(world.project, "during.txt"))).toBe(false);
		await pi.prompt("/plan");
		expect(toolsOf(await pi.say("Now do it."))).toEqual(expect.arrayContaining(["edit", "write", "handoff"]));
	});

	test("a preset keeps its instructions and its tools", async () => {
		const { pi, world } = await open({ packages: beside(example("preset.ts")) });
		const careful = { tools: ["read", "session_query"], instructions: "PRESET-RULE" };
		world.write("agent/presets.json", JSON.stringify({ careful }));
		await pi.call({ type: "new_session" });
		await pi.prompt("/preset careful");
		await pi.say("Look around.");
		const first = await pi.hop();
		expect([toolsOf(first), first.text.includes("PRESET-RULE")]).toEqual([careful.tools, true]);
	});

	test.each([
		["pi's todo example", example("todo.ts"), { action: "add", text: "Backfill the notes" }],
		[
			"rpiv-todo",
			join(PACKAGE, "node_modules/@juicesharp/rpiv-todo"),
			{ action: "create", subject: "Backfill the notes" },
		],
	])("the list of %s is live after two hops and a restart", async (_name, other, input) => {
		const { pi, world } = await open({ packages: beside(other) });
		await act(world, pi, "Track it.", [{ name: "todo", input }]);
		await pi.hop();
		expect(JSON.stringify((await pi.hop()).body.messages)).not.toContain("tool_result");
		await pi.kill();
		const again = await startRpc(world, ["--continue"]);
		expect(await act(world, again, "What is open?", [{ name: "todo", input: { action: "list" } }])).toEqual([
			expect.stringContaining("Backfill the notes"),
		]);
	});

	test("a tool that registers late comes back as it was, on or off", async () => {
		const late = extension(`
			const tool = (name, exposure) => ({ name, label: name, description: name, exposure, parameters: { type: "object" }, execute() {} });
			pi.on("input", () => { pi.registerTool(tool("found", "deferred")); pi.registerTool(tool("unwanted", "direct")); });
			pi.registerCommand("load", { handler: async () => pi.setActiveTools(["read", "found"]) });`);
		const { pi } = await started(beside("late")[0] === "late" ? { before: [late] } : { after: [late] });
		await pi.prompt("/load");
		expect(toolsOf(await pi.hop("/handoff --writer none")).sort()).toEqual(["found", "read"]);
	});
});

const STATES = [
	user("Start."),
	state("mode", { on: false }),
	state("codemode-store", { set: { a: 1 }, delete: [] }),
	state("mode", { on: true }),
	state("codemode-store", { set: { b: 2 }, delete: [] }),
	state("memory", { covers: ["e0"] }),
	state("huge", { text: "x".repeat(70_000) }),
	state("subagent-notify-pending", { message: {} }),
	state("goal-state", { tokenBudget: 5 }),
	reply("Started."),
];

test("the latest entry of each type is copied, and what is only right in its own session is named as left", async () => {
	const { states, details } = await successorOf((await open({ items: STATES })).pi);
	expect(states).toEqual([
		["codemode-store", { set: { a: 1 }, delete: [] }],
		["mode", { on: true }],
		["codemode-store", { set: { b: 2 }, delete: [] }],
	]);
	expect([details.carried, details.leftBehind]).toEqual([
		["codemode-store", "mode"],
		["memory", "huge", "subagent-notify-pending", "goal-state"],
	]);
});

test("state on a branch that /tree left is not copied", async () => {
	const abandoned = [state("mode", "abandoned"), state("grant", "abandoned"), tool("todo", {}, "ok", { details: [1] })];
	const items = [
		user("Start."),
		state("mode", "kept"),
		abandoned,
		{ ...state("later", 1), parentId: "e1" },
		reply("Ok."),
	];
	const { states, details } = await successorOf((await open({ items })).pi);
	expect(Object.fromEntries(states)).toEqual({ mode: "kept", later: 1 });
	expect([states.length, details.carried, details.leftBehind]).toEqual([2, ["mode", "later"], []]);
});

test("the carry setting overrides that", async () => {
	const carry = { mode: "all", memory: "latest", "codemode-store": "none" };
	const { states } = await successorOf((await open({ items: STATES, settings: { handoff: { carry } } })).pi);
	expect(states.map(([type]) => type)).toEqual(["mode", "mode", "memory"]);
});

test("what an extension saves as its session shuts down is copied too", async () => {
	const { pi } = await started({ after: [extension(`pi.on("session_shutdown", () => pi.appendEntry("last", 7));`)] });
	expect((await successorOf(pi)).states).toEqual([["last", 7]]);
});

test.each([
	["the setting", { "plan-mode": "none" }, ""],
	["another folder", {}, "--cwd ../elsewhere"],
])("a mode that %s leaves behind does not leave its tools off", async (_name, carry, flags) => {
	const { pi, world } = await started({ packages: [PACKAGE, PLAN_MODE], settings: { handoff: { carry } } });
	mkdirSync(join(world.root, "elsewhere"));
	await pi.prompt("/plan");
	const { request, details, states } = await successorOf(pi, `/handoff --writer none ${flags} go on`);
	expect([toolsOf(request).includes("write"), details.leftBehind, states]).toEqual([true, ["plan-mode"], []]);
});

test("an entry that is not JSON does not stop a handoff under --no-session", async () => {
	const odd = extension(
		`pi.on("agent_start", () => { const data = {}; data.self = data; pi.appendEntry("loop", data); });`,
	);
	const world = await scratch({ after: [odd] });
	expect((await runPrint(world, ["FIRST-WORDS", "/handoff --writer none"], ["--no-session"])).code).toBe(0);
	expect(world.requests[1].conversation).toContain("FIRST-WORDS");
});

test("unrelated state that is left behind gives no tool back", async () => {
	const others = extension(`pi.registerCommand("careful", { handler: async () => {
		pi.appendEntry("mode", "careful");
		pi.appendEntry("checkpoint", { entry: "e0", tool: "write" });
		pi.setActiveTools(["read"]);
	} });`);
	const { pi } = await open({ items: [user("Start."), reply("Started.")], after: [others] });
	await pi.prompt("/careful");
	const { request, details } = await successorOf(pi);
	expect([toolsOf(request), details.leftBehind]).toEqual([["read"], ["checkpoint"]]);
});

test("starting over keeps the model and the mode of the draft that it replaces", async () => {
	const { pi, world } = await open({ items: STATES, packages: [PACKAGE, PLAN_MODE] });
	await pi.draft("/handoff --writer none --model scripted/other one");
	await pi.prompt("/plan");
	const { request, details } = await successorOf(pi, "/handoff --writer none two");
	expect([request.body.model, toolsOf(request).includes("write")]).toEqual(["other", false]);
	expect(details.leftBehind).toContain("huge");
	await act(world, pi, "Try it.", [bash("echo changed > during.txt")]);
	expect(existsSync(join(world.project, "during.txt"))).toBe(false);
});

test("plan mode does not take a list in the notes for the user's plan", async () => {
	const script = ({ isWriter }) => ({ text: `Plan:\n1. ${isWriter ? "Wait for approval" : "Split the cache module"}` });
	const { pi } = await open({ packages: [PLAN_MODE, PACKAGE], script });
	await pi.prompt("/plan");
	await pi.say("How?");
	expect(await pi.draft("/handoff go on")).toContain("Wait for approval");
	expect(await pi.told("/todos")).toEqual([expect.stringContaining("Split the cache module")]);
});
