/** The review screen shows what the model will read. */
import { expect, test } from "vitest";
import { scratch } from "./support/fixtures.ts";
import { reply, user, writeSession } from "./support/sessions.ts";
import { hasProgram, startTui } from "./support/tui.ts";

const PASTE = "Do these:\n\n2. lexer\n5. parser\n\n<!--\nALSO-DEPLOY\n-->\n\nMatch a\\.b only.";

test.skipIf(!hasProgram("tmux"))("comments, list numbers and backslashes stand as they were written", async () => {
	const world = await scratch();
	const tui = await startTui(world, ["--session", writeSession(world, "parent", [user(PASTE), reply("Ready.")])]);
	await tui.submit("/handoff ship it");
	await tui.sees(/alt\+r shows the whole brief/);
	tui.keys("M-r");
	await tui.sees(/The brief: /);
	tui.keys("Down", "Enter");
	await tui.sees(/esc back/);
	expect(tui.screen()).toMatch(/2\. lexer\s+5\. parser[\s\S]*ALSO-DEPLOY[\s\S]*a\\\.b/);
});
