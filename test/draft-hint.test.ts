/** The line under the editor while a draft waits. */
import { expect, test } from "vitest";
import { scratch } from "./support/fixtures.ts";
import { reply, user, writeSession } from "./support/sessions.ts";
import { hasProgram, startTui } from "./support/tui.ts";

test.skipIf(!hasProgram("tmux"))("a cleared draft is called cleared until it is back", async () => {
	const world = await scratch();
	const file = writeSession(world, "parent", [user("Start."), reply("Ready.")]);
	const tui = await startTui(world, ["--session", file], [80, 24]);
	await tui.submit("/handoff ship it");
	await tui.sees(/The draft is in the editor/);
	tui.keys("C-c");
	await tui.sees(/The draft was cleared/);
	tui.type("/handoff --resume");
	await tui.sees(/^\/handoff --resume/m);
	expect(tui.screen()).toContain("The draft was cleared");
	await tui.submit("");
	await tui.sees(/Carry on[\s\S]*The draft is in the editor/);
});
