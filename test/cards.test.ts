/** The cards and the chain, in a terminal of 80 columns and 24 rows. */
import { describe, expect, test } from "vitest";
import { extension, scratch } from "./support/fixtures.ts";
import { startRpc } from "./support/pi.ts";
import { reply, tool, user, writeSession } from "./support/sessions.ts";
import { hasProgram, startTui } from "./support/tui.ts";

const NOTES = `## Next Steps\n${"- A long note.\n".repeat(30)}\nKeep: 1`;
const MODE = extension(`pi.registerCommand("careful", { handler: async () => {
	pi.setActiveTools(["read", "bash", "handoff"]);
	for (const type of ["grant", "goal-state"]) pi.appendEntry(type, 1);
	for (const _ of [1, 2]) pi.appendEntry("memory", "x".repeat(40_000));
	} });`);

describe.skipIf(!hasProgram("tmux"))("at 80x24", () => {
	async function terminal() {
		const script = ({ isWriter }) => ({ text: isWriter ? NOTES : "SIDE-RESULT" });
		const world = await scratch({ script, after: [MODE], settings: { quietStartup: true } });
		const items = [
			user("Fix the dates."),
			tool("bash", { command: "cat schema.sql" }, "TABLE\n".repeat(99)),
			reply("Go on?"),
		];
		const file = writeSession(world, "parent", items);
		return { world, file, tui: await startTui(world, ["--session", file], [80, 24]) };
	}

	test("the fullest card fits above a full editor", async () => {
		const { tui } = await terminal();
		await tui.submit("/careful");
		await tui.submit(`/handoff ${"a long goal ".repeat(20)}`);
		await tui.sees(/↑ \d+ more/);
		expect(tui.screen()).toMatch(
			/Handoff from "Fix the dates\.".*\n Goal: a long.*\n.*hop 1\n Kept: .*cat schema\.sql/,
		);
		expect(tui.screen()).toMatch(/Left behind: goal-state · Only the latest of: memory · Carried: grant\n/);
		expect(tui.screen()).toMatch(/Tools off.*\/handoff --tools.*edit, write, session_query\n Last reply: Go on\?/);
	});

	test("a handoff in place has a card, also after a restart, and shows in the chain", async () => {
		const { tui, world, file } = await terminal();
		const card = /Handoff in this session.*\n Goal: the time zones\n.*tokens.*\n Kept: .*\n Last reply: Go on\?/;
		await tui.submit("/handoff --here the time zones");
		await tui.sees(card);
		await tui.sees(/↑ \d+ more/);
		const again = await startTui({ ...world, root: world.home }, ["--session", file], [80, 24]);
		await again.sees(card);
		again.keys("C-c");
		await again.submit("/handoff --status");
		await expect(again.sees(/Fix the dates\. +← you are here\n └ \(1 handoff in this session\)/)).resolves.toBe(true);
	});

	test.each(["--here", "--new"])("after %s, the card counts an unread import that came along", async (flag) => {
		const { tui, world } = await terminal();
		await tui.submit(`/handoff-import ${world.write("spec.md", "A line of the spec.\n".repeat(2000))}`);
		await tui.sees(/Imported from spec\.md/);
		await tui.submit(`/handoff ${flag} --writer none go on`);
		await expect(tui.sees(/Goal: go on\n.*→ 1\d(\.\d)?k tokens/)).resolves.toBe(true);
	});

	test("a side task's answer is announced, picked first, and shown on the import's card", async () => {
		const { tui, world, file } = await terminal();
		await tui.submit("/handoff --stay write the docs");
		await tui.sees(/another terminal/);
		const side = await startRpc(world, ["--session", world.sessionFiles().find((each) => each !== file)]);
		await side.say(side.editorTexts()[0]);
		await tui.sees(/"write the docs" has answered.*\n \/handoff-import [\w-]+\n/);
		await tui.submit("/handoff-import ");
		await tui.sees(/→ write the docs \(answered\)/);
		tui.keys("Enter");
		await expect(tui.sees(/Imported from "write the docs".*\n.*\n Result: SIDE-RESULT/)).resolves.toBe(true);
	});
});
