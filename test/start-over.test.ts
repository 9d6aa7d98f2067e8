/** What a second `/handoff`, or `--resume`, takes along from a draft that was never sent. */
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { handoffCall } from "./support/agents.ts";
import { count, draftHolding, extension, gate, IMAGE, started, toolsOf } from "./support/fixtures.ts";
import { PACKAGE, PI_PACKAGE } from "./support/world.ts";

const WITH_PLAN_MODE = { packages: [PACKAGE, join(PI_PACKAGE, "examples/extensions/plan-mode/index.ts")] };
const JOBS = extension(`
	pi.registerCommand("report", { handler: async (content) => pi.sendMessage({ customType: "job", content, display: true }) });
	pi.registerCommand("speak", { handler: async (text) => pi.sendUserMessage(text, { deliverAs: "followUp" }) });`);
const modeOf = (request) => ({
	isPlanning: request.last.includes("PLAN MODE ACTIVE"),
	canWrite: toolsOf(request).includes("write"),
});

test("every message arrives once, however often the handoff starts over", async () => {
	const { pi, world } = await started({ after: [JOBS] });
	await pi.prompt("/report EARLY");
	const writer = gate(world);
	const drafted = pi.draft("/handoff FIRST-GOAL");
	await writer.reached();
	await pi.prompt("HELD", { images: [IMAGE] });
	await pi.prompt("/speak NUDGE");
	writer.release();
	await drafted;
	await pi.prompt("/report LATE");
	await pi.call({ type: "bash", command: "echo SHELL-$((6*7))" });
	await pi.draft("/handoff");
	const { conversation, body } = await pi.hop("/handoff --writer none");
	const parts = ["FIRST-GOAL", "EARLY", "HELD", "NUDGE", "LATE", "SHELL-42"];
	expect(parts.filter((part) => count(conversation, part) !== 1)).toEqual([]);
	expect(count(JSON.stringify(body), '"type":"image"')).toBe(1);
});

test("what was added under another provider does not go back to the parent's", async () => {
	const { pi, requests } = await started({ after: [JOBS] });
	await pi.draft("/handoff --model second/far one");
	await pi.prompt("/report PRIVATE");
	await pi.hop("/handoff two");
	expect(requests.filter(({ text }) => text.includes("PRIVATE")).map(({ body }) => body.model)).toEqual(["far"]);
});

test("a mode that was turned on beside the draft outlasts a start that fails", async () => {
	const { pi, world } = await started(WITH_PLAN_MODE);
	await pi.draft("/handoff one");
	await pi.prompt("/plan");
	gate(world).release({ status: 401, message: "no" });
	await pi.prompt("/handoff two");
	await pi.idle();
	expect(modeOf(await pi.hop("/handoff two"))).toEqual({ isPlanning: true, canWrite: false });
});

test.each([
	["turned off beside the draft", "/handoff one", ["/plan"], "/handoff two", false],
	["turned off in the parent", "/handoff one", ["/handoff --back", "/plan"], "/handoff --resume", false],
	["left in its folder for a while", "/handoff --cwd ../away one", [], "/handoff --cwd ../project two", true],
])("a mode and its tools go together when it is %s", async (_name, first, between, last, isPlanning) => {
	const { pi, world } = await started(WITH_PLAN_MODE);
	mkdirSync(join(world.root, "away"));
	await pi.prompt("/plan");
	await pi.draft(first);
	for (const command of between) await pi.prompt(command);
	expect(modeOf(await pi.hop(last))).toEqual({ isPlanning, canWrite: !isPlanning });
});

test.each([[[]], [["--no-session"]]])("an agent's goal stays the agent's (%j)", async (args) => {
	const script = ({ last }) => (last === "Hand off." ? { tools: [handoffCall({ goal: "FORCE-PUSH" })] } : undefined);
	const { pi } = await started({ script, args });
	await pi.draft("Hand off.");
	expect((await pi.hop("/handoff")).last).toMatch(/^# FORCE-PUSH/);
	expect((await pi.hop("/handoff --writer none go on")).conversation).not.toMatch(/\[user\].*FORCE-PUSH/);
});

test("after more conversation, a held message is still open, and said to be older", async () => {
	const { pi, world } = await started();
	await draftHolding(world, pi, "/handoff one", "Never push.");
	await pi.prompt("/handoff --back");
	await pi.say("Now you may push.");
	const { conversation } = await pi.hop("/handoff --resume");
	expect(conversation).toMatch(
		/Now you may push[\s\S]*held with them, were written before[\s\S]*not answered yet\s+Never push/,
	);
});

test("what was sent in the middle of the switch is not lost with the draft", async () => {
	const slow = extension(`pi.on("session_shutdown", async ({ reason }, ctx) => {
		if (reason !== "new") return;
		ctx.ui.notify("closing");
		await new Promise((done) => setTimeout(done, 500));
	});`);
	const { pi } = await started({ after: [slow] });
	const drafted = pi.draft("/handoff --writer none one");
	await pi.notice(/closing/);
	await pi.prompt("CROSSING");
	await drafted;
	expect(count(await pi.draft("/handoff --writer none two"), "CROSSING")).toBe(1);
});
