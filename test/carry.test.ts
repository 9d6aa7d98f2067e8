/** Other extensions' state across a handoff. */
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bash } from "./support/agents.ts";
import { act, draftHolding, extension, open, scratch, started, toolsOf } from "./support/fixtures.ts";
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
	state("growing", "a".repeat(40_000)),
	state("growing", "b".repeat(40_000)),
	state("memory", { covers: ["e0"] }),
	state("huge", { text: "x".repeat(70_000) }),
	state("subagent-notify-pending", { message: {} }),
	state("goal-state", { tokenBudget: 5 }),
	reply("Started."),
];

test("every entry is copied in order, and what came in part or not at all is not called carried", async () => {
	const { states, details } = await successorOf((await open({ items: STATES })).pi);
	expect(states).toEqual([
		["mode", { on: false }],
		["codemode-store", { set: { a: 1 }, delete: [] }],
		["mode", { on: true }],
		["codemode-store", { set: { b: 2 }, delete: [] }],
		["growing", "b".repeat(40_000)],
	]);
	expect([details.carried, details.carriedInPart, details.leftBehind]).toEqual([
		["mode", "codemode-store"],
		["growing"],
		["memory", "huge", "subagent-notify-pending", "goal-state"],
	]);
});

/** Drops its plan when a run starts, and saves its state once more at the end. */
const PLANNER = extension(`let plan;
	const set = (value) => pi.appendEntry("plan", (plan = value));
	pi.on("session_start", (_, ctx) => { plan = ctx.sessionManager.getBranch().findLast((e) => e.customType === "plan")?.data; });
	pi.registerCommand("set", { handler: async (value) => set(value) });
	pi.registerCommand("show", { handler: async (_, ctx) => ctx.ui.notify(plan) });
	pi.on("before_agent_start", () => set("dropped"));
	pi.on("agent_end", () => set("dropped at the end"));
	pi.on("session_shutdown", () => set(plan));`);

test.each([
	["before", []],
	["after", []],
	["after", ["/handoff a better goal"]],
	["after", ["/handoff --back", "/handoff --resume"]],
])("an extension loaded %s this one has its plan from before the notes, also after %j", async (order, commands) => {
	const { pi } = await started({ [order]: [PLANNER] });
	await pi.prompt("/set READY");
	await pi.draft("/handoff go on");
	for (const command of commands) await pi.prompt(command);
	expect(await pi.told("/show")).toEqual(["READY"]);
});

test("a plan that the user changes during the notes, or goes on without, does not come back", async () => {
	const { pi, world } = await started({ after: [PLANNER] });
	await pi.prompt("/set READY");
	const draft = await draftHolding(world, pi, "/handoff go on", "/set CHANGED");
	expect(await pi.told("/show")).toEqual(["CHANGED"]);
	await pi.say(draft);
	await pi.prompt("/set READY");
	await pi.prompt("/handoff --stay aside");
	await pi.say("Something else.");
	await pi.draft("/handoff --writer none go on");
	expect(await pi.told("/show")).toEqual(["dropped at the end"]);
});

test.each([
	[{}, { leftBehind: ["counter"], carried: [] }, []],
	[{ counter: "all" }, { leftBehind: [], carried: ["counter"] }, [1, 2]],
	[{ counter: "latest" }, { carriedInPart: ["counter"], carried: [] }, [2]],
])("a tool's state in details is named or copied under the setting %j", async (carry, card, counts) => {
	const counter = extension(`let count = 0;
		const tool = (name, details) => ({ name, label: name, description: name, parameters: { type: "object" },
			execute: async () => ({ content: [{ type: "text", text: "ok" }], details: details() }) });
		pi.registerTool(tool("counter", () => ({ count: ++count })));
		pi.registerTool(tool("stateless", () => ({})));`);
	const { pi, world } = await open({ after: [counter], settings: { handoff: { carry } } });
	const calls = ["counter", "stateless", "counter"].map((name) => ({ name, input: {} }));
	await act(world, pi, "Count.", [...calls, bash("seq 5000")]);
	const { details, request } = await successorOf(pi);
	const results = entriesOf((await pi.state()).sessionFile).filter(({ message }) => message?.role === "toolResult");
	expect([details, results.map(({ message }) => message.details.count)]).toMatchObject([card, counts]);
	expect(JSON.stringify(request.body.messages)).not.toContain("tool_result");
});

test("tools that a mode in memory turned off stay off and are named, until --tools", async () => {
	const mode = extension(
		`pi.registerCommand("careful", { handler: async () => pi.setActiveTools(["read", "grep"]) });`,
	);
	const { pi } = await started({ after: [mode] });
	await pi.prompt("/careful");
	await pi.hop();
	const { request, details } = await successorOf(pi);
	const off = ["bash", "edit", "handoff", "session_query", "write"];
	expect([toolsOf(request), details.turnedOff.toSorted()]).toEqual([["read", "grep"], off]);
	expect(await pi.told("/handoff --tools")).toEqual([expect.stringMatching(/^Turned on: .*session_query/)]);
	expect(toolsOf(await pi.say("Now do it.")).sort()).toEqual([...off, "grep", "read"].sort());
	expect((await successorOf(pi)).details.turnedOff).toEqual([]);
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
	const carry = { mode: "latest", growing: "all", memory: "latest", "codemode-store": "none" };
	const { states } = await successorOf((await open({ items: STATES, settings: { handoff: { carry } } })).pi);
	expect(states.map(([type]) => type)).toEqual(["mode", "growing", "growing", "memory"]);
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
	const script = ({ isWriter }) => ({
		text: isWriter ? "## Next Steps\nPlan:\n1. Wait for approval" : "Plan:\n1. Split the cache module",
	});
	const { pi } = await open({ packages: [PLAN_MODE, PACKAGE], script });
	await pi.prompt("/plan");
	await pi.say("How?");
	expect(await pi.draft("/handoff go on")).toContain("Wait for approval");
	expect(await pi.told("/todos")).toEqual([expect.stringContaining("Split the cache module")]);
});
