/** Reading a brief and striking entries out of it, in the real terminal. */
import { describe, expect, test } from "vitest";
import { scratch } from "./support/fixtures.ts";
import { picking, run, times } from "./support/records.ts";
import { reply, user, writeSession } from "./support/sessions.ts";
import { hasProgram, startTui } from "./support/tui.ts";
import { until } from "./support/world.ts";

const output = (name) => times(60, (n) => `${name} row ${n + 1} of the table`).join("\n");
const ITEMS = [
	[user("Deploy to MISTAKEN-HOST."), reply("Where?"), user("yes"), reply("Sure?"), user("yes")],
	[run("cat private", output("PRIVATE")), run("cat wanted", output("wanted")), reply("Ready.")],
];

async function reviewing(flags) {
	const settings = { compaction: { keepRecentTokens: 1 } };
	const world = await scratch({ script: picking(/cat private/, /cat wanted/), settings });
	const tui = await startTui(world, ["--session", writeSession(world, "parent", ITEMS)], [80, 24]);
	await tui.submit(`/handoff ${flags} ship it`);
	await tui.sees(/alt\+r shows the whole brief/);
	tui.keys("M-r");
	await tui.sees(/The brief: /);
	async function select(pattern) {
		const selected = () => tui.screen().match(/^→.*/m)[0];
		do {
			const before = tui.screen();
			tui.keys("Down");
			await until(() => tui.screen() !== before);
		} while (!pattern.test(selected()));
	}
	async function nextRequest(text, matches = ({ isWriter }) => !isWriter) {
		const from = world.requests.length;
		await tui.submit(text);
		return until(() => world.requests.slice(from).find(matches));
	}
	return { world, tui, select, nextRequest };
}

describe.skipIf(!hasProgram("tmux"))("the review screen", () => {
	test("opens on the top of the notes, lists sizes, and scrolls through an entry", async () => {
		const { tui, select } = await reviewing("");
		expect(tui.screen()).toMatch(/ship it[\s\S]*SCRIPTED-NOTES[\s\S]*\d+ +\[user\] Deploy to/);
		await select(/\d{3} .*cat wanted/);
		tui.keys("Enter", ...times(6, () => "NPage"));
		await tui.sees(/wanted row 60 /);
		tui.keys("Escape");
		await tui.sees(/The brief: /);
		tui.keys("Escape");
		await tui.sees(/1\. Carry on\.[\s\S]*alt\+r/);
	});

	test.each(["--new", "--here"])("what is struck out reaches no model, also at later hops: %s", async (flag) => {
		const { world, tui, select, nextRequest } = await reviewing(flag);
		for (const pattern of [/MISTAKEN-HOST/, /\] yes/, /cat private/]) {
			await select(pattern);
			tui.keys("Space");
			await tui.sees(/, struck out/);
		}
		tui.keys("Escape");
		await tui.sees(/Kept: bash cat wanted[\s\S]*3 parts struck out/);
		const from = world.requests.length;
		const first = await nextRequest("");
		await tui.sees(/Done\./);
		await nextRequest(`/handoff ${flag} --go again`);
		await tui.sees(/again[\s\S]*Done\./);
		const third = await nextRequest(`/handoff ${flag} --go --writer none more`);
		for (const { conversation } of [first, third]) {
			expect([conversation.includes("wanted row 60"), conversation.match(/\[user\] yes/g)]).toEqual([
				true,
				["[user] yes"],
			]);
		}
		expect(world.requests.slice(from).filter(({ text }) => /MISTAKEN|PRIVATE/.test(text))).toEqual([]);
	});

	test.each([
		["starting over", ["/handoff --go other"]],
		["reopening the brief", ["/handoff --back", "/handoff --resume --go"]],
	])("%s does not bring it back", async (_way, commands) => {
		const { tui, select, nextRequest } = await reviewing("");
		await select(/MISTAKEN-HOST/);
		tui.keys("Space", "Escape");
		await tui.sees(/1 part struck out/);
		tui.keys("C-c");
		await tui.sees(/draft was cleared/);
		for (const command of commands.slice(0, -1)) {
			await tui.submit(command);
			await tui.sees(/Resumed session/);
		}
		const { conversation } = await nextRequest(commands.at(-1));
		expect([conversation.includes("wanted row 60"), conversation.includes("MISTAKEN")]).toEqual([true, false]);
	});

	test.each(["--new", "--here"])("pi's compaction does not bring it back: %s", async (flag) => {
		const { tui, select, nextRequest } = await reviewing(flag);
		await select(/MISTAKEN-HOST/);
		tui.keys("Space", "Escape");
		await tui.sees(/1 part struck out/);
		await nextRequest("");
		await tui.sees(/Done\./);
		await nextRequest("And more.");
		await tui.sees(/And more[\s\S]*Done\./);
		const { text } = await nextRequest("/compact", ({ isCompaction }) => isCompaction);
		expect([text.includes("wanted row"), text.includes("MISTAKEN")]).toEqual([true, false]);
	});
});
