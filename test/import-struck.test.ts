/** Importing a session whose record has a part struck out. */
import { expect, test } from "vitest";
import { scratch } from "./support/fixtures.ts";
import { startRpc } from "./support/pi.ts";
import { reply, user, writeSession } from "./support/sessions.ts";
import { hasProgram, startTui } from "./support/tui.ts";

test.skipIf(!hasProgram("tmux"))("an import leaves that part out", async () => {
	const world = await scratch();
	const parent = writeSession(world, "parent", [user("Go."), reply("MISTAKEN"), user("Keep the logs."), reply("Yes.")]);
	const tui = await startTui(world, ["--session", parent]);
	await tui.submit("/handoff ship it");
	await tui.sees(/alt\+r shows the whole brief/);
	tui.keys("M-r");
	await tui.sees(/The brief: /);
	tui.keys("Down", "Down", "Space", "Escape");
	await tui.sees(/1 part struck out/);
	await tui.submit("");
	await tui.sees(/Done\./);

	const reader = await startRpc(world);
	await reader.prompt(`/handoff-import ${world.sessionFiles().find((file) => file !== parent)}`);
	const { conversation } = await reader.say("What happened?");
	expect(conversation).toContain("Keep the logs.");
	expect(conversation).not.toContain("MISTAKEN");
});
