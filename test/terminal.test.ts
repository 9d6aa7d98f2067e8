import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { startDemo } from "./demo/stage.ts";
import { busyAgent, relayAgent } from "./support/agents.ts";
import { count, extension, gate, scratch } from "./support/fixtures.ts";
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
	test("Esc while pi waits to retry drops a waiting handoff, and the request is not asked again", async () => {
		const { tui, world, requests } = await terminal({ settings: { retry: { baseDelayMs: 60_000 } } });
		gate(world, () => true).release({ status: 529, message: "Overloaded" });
		await tui.submit("DROP the database.");
		await tui.sees(/Retrying/);
		await tui.submit("/handoff --go one");
		await tui.sees(/will start when/);
		tui.keys("Escape");
		await tui.sees(/Handoff cancelled/);
		await tui.submit("/handoff --go --writer none two");
		expect((await until(() => requests[1])).conversation.match(/.*DROP/g)).toEqual([
			"- [user, then stopped the run] DROP",
		]);
	});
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
		["new session", ["Down"]],
		["this session", []],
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
		await tui.sees(/Context is \d+% full.*\(\d+s\)/);
		tui.keys(...keys, "Enter");
		await tui.sees(keys.length === 0 ? /Done\.[\s\S]*Done\.[\s\S]*paste #1/ : /draft is in the editor/);
		tui.keys("Enter");
		const { conversation } = await until(() => requests.find(({ last }) => last.includes("pasted line")));
		expect([count(conversation, paste), count(conversation, "QUEUED-TEXT")]).toEqual([1, 1]);
	});

	test("--here shows the last reply, and the hint says how to get a cleared draft back", async () => {
		const { tui, requests } = await terminal({ size: [80, 24] });
		await tui.submit("/handoff --here fix the lexer");
		await tui.sees(/Did it work\?[\s\S]*draft is in the editor/);
		tui.keys("C-c");
		await tui.sees(/cleared\. \/handoff --resume brings it back/);
		await tui.submit("/handoff --resume");
		await tui.sees(/SCRIPTED-NOTES[\s\S]*draft is in the editor/);
		tui.keys("Enter");
		expect((await until(() => requests[1])).last).toMatch(/# fix the lexer[\s\S]*SCRIPTED-NOTES/);
	});

	test("flags, models, templates, paths and sessions autocomplete", async () => {
		const { tui, world } = await terminal();
		writeSession(world, "other", [{ type: "session_info", name: "Deploy notes" }, user("Hi.")], { id: "0badcafe-1" });
		for (const path of ["other tree/a.txt", "project/docs/PLAN.md"]) world.write(path, "");
		const cases = {
			"/handoff --go --wr": /\/handoff --go --writer/,
			"/handoff --model fa": /\/handoff --model second\/far/,
			"/handoff --template tho": /\/handoff --template thorough/,
			"/handoff go on --cwd ../ot": /go on --cwd "\.\.\/other tree\/"/,
			"/handoff --out docs/P": /--out docs\/PLAN\.md/,
			"/handoff-import docs/P": /-import docs\/PLAN\.md/,
			"/handoff-relay --max-c": /\/handoff-relay --max-cost/,
			"/handoff-import depl": /\/handoff-import 0badcafe-1/,
		};
		for (const [typed, completed] of Object.entries(cases)) {
			await tui.submit(typed, "Tab");
			await expect(tui.sees(completed)).resolves.toBe(true);
			tui.keys("C-u");
		}
	});

	test("--help fits a screen of 80 by 24", async () => {
		const { tui } = await terminal({ size: [80, 24] });
		await tui.submit("/handoff --help");
		await expect(tui.sees(/\/handoff \[flags\][\s\S]*--back, --next[\s\S]*--cancel/)).resolves.toBe(true);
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

	test("the card shows a long goal in any script above a full editor, within the terminal's width", async () => {
		const notes = Array.from({ length: 30 }, (_, line) => `- note ${line}`).join("\n");
		const items = [{ type: "session_info", name: "名前".repeat(40) }, user("Start."), reply("返事です。".repeat(200))];
		const { tui } = await terminal({ size: [80, 24], items, script: () => ({ text: `## Notes\n${notes}` }) });
		await tui.submit(`/handoff ${"차트의 색상을 고치기 👩‍💻 ".repeat(12)}`);
		await expect(
			tui.sees(/Handoff from "名前.*… · ctrl\+o shows all\n Goal: 차트의.*\n.*\n.*…\n.*hop 1\n Last reply: …/),
		).resolves.toBe(true);
	});

	test("the interrupt key is the user's own", async () => {
		const world = await scratch({ settings: { quietStartup: true } });
		world.write("agent/keybindings.json", JSON.stringify({ "app.interrupt": "f2" }));
		const tui = await startTui(world, ["--session", writeSession(world, "parent", SHORT)]);
		gate(world);
		await tui.submit("/handoff --writer scripted/other go on");
		await tui.sees(/f2 cancels/);
		tui.keys("Escape");
		await tui.submit("STILL-HELD");
		await tui.sees(/1 message held/);
		tui.keys("F2");
		await expect(tui.sees(/Handoff cancelled/)).resolves.toBe(true);
	});

	test("a queued message of an extension's stays that extension's when the offer stops the run", async () => {
		const nudge = extension(
			`pi.on("tool_call", () => { globalThis.sent ??= pi.sendUserMessage("yes, push", { deliverAs: "followUp" }) ?? true; });`,
		);
		const { tui, requests } = await terminal({ contextWindow: 60_000, script: busyAgent(20), after: [nudge] });
		await tui.submit("WORK");
		await tui.sees(/Context is \d+% full/);
		tui.keys("Down", "Enter");
		await tui.sees(/draft is in the editor/);
		tui.keys("Enter");
		const { last } = await until(() => requests.find((request) => request.last.includes("Parent session")));
		expect(last).toMatch(/\n\[extension, not the user\] yes, push$/);
	});

	test("progress shows beside a custom footer", async () => {
		const footer = extension(
			`pi.on("agent_start", (_event, ctx) => ctx.ui.setFooter(() => ({ render: () => ["OWN-FOOTER"], invalidate() {} })));`,
		);
		const { tui, world } = await terminal({ after: [footer] });
		const writer = gate(world);
		await tui.submit("/handoff go on");
		await tui.sees(/writing the notes[\s\S]*OWN-FOOTER/);
		world.provider.script = () => ({ status: 401, message: "bad key" });
		writer.release({ status: 401, message: "bad key" });
		await expect(tui.sees(/Handoff failed.*\n.*--writer none needs no model\.\n─[\s\S]*OWN-FOOTER/)).resolves.toBe(
			true,
		);
	});

	test.each([[[80, 24]], [[120, 50]]])("at %j the settings list saves a template", async (size) => {
		const { tui, world } = await terminal({ size });
		await tui.submit("/handoff --settings");
		await tui.sees(/At auto-compaction +ask[\s\S]*Save for this project/);
		tui.keys(...Array(6).fill("Down"), "Enter");
		await tui.sees(/→ brief/);
		tui.keys("Enter");
		await tui.sees(/→ Notes template +brief \*/);
		tui.keys(...Array(4).fill("Down"), "Enter");
		await tui.sees(/Saved in/);
		expect(JSON.parse(readFileSync(`${world.home}/settings.json`, "utf8")).handoff).toEqual({ template: "brief" });
	});

	test("the demo leads through the review screen, a lookup, a handoff in place and a side task", async ({
		onTestFinished,
	}) => {
		const { world, args } = await startDemo();
		onTestFinished(() => world.close());
		const tui = await startTui(world, args);
		async function follow(pattern) {
			await tui.sees(pattern);
			await tui.submit(tui.screen().match(pattern)[1] ?? "");
		}
		await follow(/Try (\/handoff finish.*)/);
		await tui.sees(/draft is in the editor[\s\S]*Try alt\+r/);
		tui.keys("M-r");
		await tui.sees(/The brief: /);
		tui.keys("Down", "Down", "Space", "Escape");
		await follow(/Try Enter/);
		await follow(/few tricks[\s\S]*compaction\.[\s\S]*Try asking: (.*)/);
		await tui.sees(/session_query What about vendor\?[\s\S]*Never edit[\s\S]*The result is above/);
		await follow(/Try (\/handoff --here.*)/);
		await follow(/draft is in the editor[\s\S]*Try Enter/);
		await follow(/Try (\/handoff --stay.*)/);
		await expect(tui.sees(/pi --session[\s\S]*Try \/handoff --status/)).resolves.toBe(true);
	});
});
