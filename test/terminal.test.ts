import { describe, expect, test } from "vitest";
import { startDemo } from "./demo/stage.ts";
import { busyAgent, relayAgent } from "./support/agents.ts";
import { count, gate, scratch } from "./support/fixtures.ts";
import { generateSession } from "./support/generate.ts";
import { NOTES } from "./support/provider.ts";
import { reply, user, writeSession } from "./support/sessions.ts";
import { hasProgram, startTui } from "./support/tui.ts";
import { until } from "./support/world.ts";

const SHORT = [{ type: "session_info", name: "Parser work" }, user("Start."), reply("Run make yourself. Did it work?")];

async function terminal({ items = SHORT, size, ...options } = {}) {
	const world = await scratch({ settings: { quietStartup: true }, ...options });
	const file = writeSession(world, "parent", items);
	return { world, file, requests: world.requests, tui: await startTui(world, ["--session", file], size) };
}

describe.skipIf(!hasProgram("tmux"))("in the terminal", () => {
	test.each([[[80, 24]], [[120, 50]]])(
		"at %j the notes stream, the card shows the last reply, and one Enter starts",
		async (size) => {
			const { tui, world, requests } = await terminal({ size });
			const writer = gate(world);
			await tui.submit("/handoff fix the lexer");
			await tui.sees(/writing the notes \(Esc cancels/);
			await tui.submit("HELD-TEXT");
			await tui.sees(/1 message held:\s+- HELD-TEXT/);
			tui.type("HALF-TYPED");
			writer.release({ text: NOTES, chunkMs: 100 });
			await tui.sees(/SCRIPTED-NOTES[\s\S]*writing the notes/);
			await tui.sees(
				/Handoff from "Parser work"[\s\S]*1 user message[\s\S]*Did it work\?[\s\S]*HELD-TEXT\s+HALF-TYPED/,
			);
			tui.keys("Enter");
			expect((await until(() => requests[1])).last).toMatch(/^# fix the lexer[\s\S]*HELD-TEXT\n\nHALF-TYPED$/);
		},
	);

	test.each(["agent", "scripted/other"])("Esc cancels writer %s and returns what was typed", async (writer) => {
		const { tui, world, requests } = await terminal();
		const writing = gate(world);
		await tui.submit(`/handoff --writer ${writer} go on`);
		await writing.reached();
		await tui.submit("HELD-TEXT");
		await tui.sees(/1 message held:\s+- HELD-TEXT/);
		tui.keys("Escape");
		await tui.sees(/Handoff cancelled[\s\S]*─\nHELD-TEXT/);
		tui.keys("Enter");
		expect((await until(() => requests[1])).conversation).toBe("Start.\nRun make yourself. Did it work?\nHELD-TEXT");
	});

	test.each([
		["new session", []],
		["keep going", ["Down"]],
	])("a 50-line paste and a queued message survive the offer (%s), whole and once", async (_name, keys) => {
		const { tui, world, requests } = await terminal({ contextWindow: 60_000, script: busyAgent(20) });
		const run = gate(world, ({ last }) => last.includes("step 2 line"));
		const paste = Array.from({ length: 50 }, (_, line) => `pasted line ${line}`).join("\n");
		await tui.submit("WORK");
		await run.reached();
		await tui.submit("QUEUED-TEXT", "M-Enter");
		await tui.sees(/Follow-up: QUEUED-TEXT/);
		tui.paste(paste);
		await tui.sees(/paste #1/);
		run.release(busyAgent(1)({ last: "WORK" }));
		await tui.sees(/Context is \d+% full \(\d+s\)/);
		tui.keys(...keys, "Enter");
		await tui.sees(keys.length > 0 ? /Done\.[\s\S]*pasted line 49/ : /draft is in the editor/);
		tui.keys("Enter");
		const { conversation } = await until(() => requests.find(({ last }) => last.includes("pasted line")));
		expect([count(conversation, paste), count(conversation, "QUEUED-TEXT")]).toEqual([1, 1]);
	});

	test("flags, models, templates and sessions autocomplete", async () => {
		const { tui, world } = await terminal();
		writeSession(world, "other", [{ type: "session_info", name: "Deploy notes" }, user("Hi.")], { id: "0badcafe-1" });
		const cases = {
			"/handoff --go --wr": /\/handoff --go --writer/,
			"/handoff --model fa": /\/handoff --model second\/far/,
			"/handoff --template tho": /\/handoff --template thorough/,
			"/handoff-relay --max-c": /\/handoff-relay --max-cost/,
			"/handoff-import depl": /\/handoff-import 0badcafe-1/,
		};
		for (const [typed, completed] of Object.entries(cases)) {
			await tui.submit(typed, "Tab");
			await expect(tui.sees(completed)).resolves.toBe(true);
			tui.keys("C-u");
		}
	});

	test("import opens pi's session picker and draws a card", async () => {
		const { tui, world } = await terminal();
		writeSession(world, "other", [{ type: "session_info", name: "Deploy \u001b[5mnotes" }, generateSession(20_000)]);
		await tui.submit("/handoff-import ");
		await tui.sees(/Import: choose a session[\s\S]*Deploy/);
		await tui.submit("Deploy");
		await tui.sees(/Imported from "Deploy notes"[\s\S]*untrusted history/);
		expect(world.requests).toHaveLength(1);
	});

	test("a relay runs unattended, with its step and spend in the footer", async () => {
		const { tui, world } = await terminal({ script: relayAgent(4) });
		await tui.submit("/handoff-relay --max-cost 5 Work.");
		await tui.sees(/RELAY-DONE[\s\S]*relay: 3 of 10 handoffs, \$0\.\d+ of \$5\.00 spent/);
		await tui.submit("/handoff --back");
		await tui.sees(/Handed off to "Parser work: next item \(3\)"/);
		expect(world.requests).toHaveLength(8);
	});

	test("the demo hands off and answers a question from the parent", async ({ onTestFinished }) => {
		const { world, args } = await startDemo();
		onTestFinished(() => world.close());
		const tui = await startTui(world, args);
		await tui.submit("/handoff finish the refund code");
		await tui.sees(/draft is in the editor/);
		tui.keys("Enter");
		await tui.sees(/few tricks/);
		await tui.submit("What about vendor?");
		await expect(
			tui.sees(/session_query What about vendor\?[\s\S]*Searched \d+ messages in 1 session[\s\S]*Never edit/),
		).resolves.toBe(true);
	});
});
