/** Beside the real pi-subagents, whose children are pi processes on the same scripted provider. */
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { handoffCall } from "./support/agents.ts";
import { choose, count, gate, scratch } from "./support/fixtures.ts";
import { runPrint, startRpc } from "./support/pi.ts";
import { hasProgram, startTui } from "./support/tui.ts";
import { PACKAGE, until } from "./support/world.ts";

const SUBAGENTS = join(PACKAGE, "node_modules/pi-subagents");
const LAUNCH = { name: "subagent", input: { agent: "helper", task: "Count the files.", async: true } };
const isChild = ({ text }) => text.includes("You are CHILD-AGENT");

/** Launches a child and tries to hand off at once, and again when the child's result has come. */
function eagerAgent({ last, conversation, isWriter }) {
	if (isWriter) return undefined;
	if (conversation.includes("# go on")) return { text: "SUCCESSOR-DONE" };
	if (!conversation.includes("subagent {")) return { tools: [LAUNCH] };
	return last.includes("asks the handoff to wait") ? { text: "Waiting." } : { tools: [handoffCall()] };
}

describe.each([
	["before", [SUBAGENTS, PACKAGE]],
	["after", [PACKAGE, SUBAGENTS]],
])("with pi-subagents loaded %s this package", (_order, packages) => {
	async function withChild(script) {
		const world = await scratch({ packages, script, settings: { quietStartup: true } });
		world.write(
			"agent/agents/helper.md",
			"---\nname: helper\ndescription: Helps.\ntools: read\n---\nYou are CHILD-AGENT.",
		);
		world.env.TMPDIR = world.root;
		const child = gate(world, isChild);
		return { world, child: { ...child, finish: () => child.release({ text: "CHILD-RESULT" }) } };
	}
	const launchOnce = ({ last }) => (last === "Launch." ? { tools: [LAUNCH] } : undefined);

	test.skipIf(!hasProgram("tmux"))(
		"a relay in the terminal waits for the result, and no dialog stalls it",
		async () => {
			const { world, child } = await withChild(eagerAgent);
			const tui = await startTui(world);
			await tui.submit("/handoff-relay Work.");
			await Promise.all([child.reached(), tui.sees(/The relay waits for another extension/)]);
			child.finish();
			await tui.sees(/SUCCESSOR-DONE[\s\S]*relay: 1 of 10/);
			expect(world.requests.at(-1).conversation).toContain("CHILD-RESULT");
		},
	);

	test("so does a relay under pi -p", async () => {
		const { world, child } = await withChild(eagerAgent);
		const printed = runPrint(world, ["/handoff-relay Work."]);
		await until(() => world.requests.some(({ last }) => last.includes("1 result outstanding")));
		child.finish();
		expect(await printed).toMatchObject({ code: 0, stdout: "SUCCESSOR-DONE" });
	});

	test("a typed handoff can wait for the result", async () => {
		const { world, child } = await withChild(launchOnce);
		const pi = await startRpc(world, [], choose(/^Wait/));
		await pi.say("Launch.");
		const drafted = pi.draft("/handoff go on");
		await until(() => pi.widgets().some((lines) => lines?.includes("1 result outstanding")));
		child.finish();
		expect(count((await pi.say(await drafted)).conversation, "CHILD-RESULT")).toBe(1);
		expect([pi.dialogs().length, pi.errors()]).toEqual([1, []]);
	});

	test("a result that the successor inherits waits with the draft", async () => {
		const { world, child } = await withChild(launchOnce);
		const pi = await startRpc(world, [], choose(/anyway|take the work/));
		await pi.say("Launch.");
		const draft = await pi.draft("/handoff go on");
		await child.reached();
		const before = world.requests.length;
		child.finish();
		await pi.notice(/together with the draft/);
		await pi.idle();
		expect(world.requests).toHaveLength(before);
		const { conversation } = await pi.say(draft);
		expect(count(conversation, "CHILD-RESULT")).toBe(1);
		expect(conversation).toMatch(/1 result outstanding.*it has not ended/);
	});
});
