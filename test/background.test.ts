/** Beside the real @tintinweb/pi-subagents and @aliou/pi-processes, which end their work with the session. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { handoffCall } from "./support/agents.ts";
import { act, choose, count, gate, open } from "./support/fixtures.ts";
import { startRpc } from "./support/pi.ts";
import { PACKAGE, until } from "./support/world.ts";

const installed = (name) => join(PACKAGE, "node_modules", name);
const ANYWAY = /anyway/;

describe.each([
	["before", (other) => [other, PACKAGE]],
	["after", (other) => [PACKAGE, other]],
])("loaded %s this package", (_order, beside) => {
	const AGENT = { subagent_type: "general-purpose", description: "Count", prompt: "CHILD-TASK" };
	const launch = (more) => ({ name: "Agent", input: { ...AGENT, run_in_background: true, ...more } });

	const withAgents = (answer) => open({ packages: beside(installed("@tintinweb/pi-subagents")), answer });

	/** The child's first request waits until `finish` is called. */
	async function withChild(answer) {
		const { pi, world } = await withAgents(answer);
		world.provider.script = ({ last }) => {
			if (last === "Launch.") return { tools: [launch()] };
			return last === "Hand off." ? { tools: [handoffCall({ start: true })] } : undefined;
		};
		const child = gate(world, ({ last }) => last.endsWith("CHILD-TASK"));
		await pi.say("Launch.");
		await child.reached();
		return { pi, world, finish: () => child.release({ text: "CHILD-RESULT" }) };
	}

	test("a typed handoff can wait for a subagent, whose result arrives once", async () => {
		const { pi, finish } = await withChild(choose(/^Wait/));
		const drafted = pi.draft("/handoff --writer none go on");
		await until(() => pi.widgets().some((lines) => lines?.includes("result is outstanding")));
		finish();
		const { conversation } = await pi.say(await drafted);
		expect([count(conversation, "CHILD-RESULT"), conversation.includes("Background work")]).toEqual([1, false]);
	});

	test("the handoff tool goes in place, and the subagent's result still comes", async () => {
		const { pi, world, finish } = await withChild();
		const { sessionId } = await pi.state();
		await pi.say("Hand off.");
		await until(() => world.requests.some(({ conversation }) => conversation.includes("goes on, and reports here")));
		await pi.idle();
		finish();
		await until(() => world.requests.some(({ last }) => last.includes("CHILD-RESULT")));
		expect((await pi.state()).sessionId).toBe(sessionId);
	});

	test("a user who switches anyway gets a record that promises no result", async () => {
		const { pi } = await withChild(choose(ANYWAY));
		expect((await pi.hop()).conversation).toMatch(/subagent's result is outstanding.*no result will come/);
	});

	test("a subagent that has answered in the foreground holds nothing, and a scheduled one does", async () => {
		const { pi, world } = await withAgents(choose(/^Cancel/));
		await act(world, pi, "Ask.", [launch({ run_in_background: false })]);
		await pi.hop("/handoff --writer none go on");
		expect(pi.dialogs()).toEqual([]);
		await act(world, pi, "Later.", [launch({ schedule: "1h" })]);
		await pi.prompt("/handoff --writer none go on");
		expect(pi.dialogs()).toMatchObject([{ title: expect.stringContaining("scheduled") }]);
	});

	async function withServer(answer) {
		const { pi, world } = await open({ packages: beside(installed("@aliou/pi-processes")), answer });
		const command = "echo $$ > pid; while [ -e pid ]; do sleep 0.2; done";
		await act(world, pi, "Serve.", [{ name: "process", input: { action: "start", name: "dev", command } }]);
		const pid = await until(() => Number(readFileSync(join(world.project, "pid"), { flag: "a+" })));
		return { pi, world, isAlive: () => process.kill(pid, 0) };
	}

	test("a relay leaves a dev server running", async () => {
		const { pi, world, isAlive } = await withServer();
		const { sessionId } = await pi.state();
		world.provider.script = ({ conversation }) =>
			conversation.includes("AGENT-NOTES") ? { text: "RELAY-DONE" } : { tools: [handoffCall()] };
		await pi.prompt("/handoff-relay Work.");
		await until(() => world.requests.at(-1).conversation.match(/pi-processes runs "dev".*goes on/));
		expect([isAlive(), (await pi.state()).sessionId]).toEqual([true, sessionId]);
	});

	test("a person is asked about a dev server, and the record says how it was started", async () => {
		const { pi, world, isAlive } = await withServer(choose(ANYWAY));
		const [notice] = await pi.told("/handoff --stay --writer none aside");
		const side = await startRpc(world, ["--session", notice.match(/--session (\S+)$/)[1]]);
		expect((await side.say(side.editorTexts()[0])).conversation).toMatch(/runs "dev".*You will get no result/);
		expect([isAlive(), pi.dialogs()]).toEqual([true, []]);

		expect((await pi.hop("/handoff go on")).conversation).toMatch(/runs "dev" \(echo .*the handoff ended it/);
		expect(pi.dialogs()).toMatchObject([{ title: expect.stringContaining('runs "dev"') }]);
	});
});
