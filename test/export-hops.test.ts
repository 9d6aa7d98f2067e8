/** An export from a session that has been through handoffs. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch, started } from "./support/fixtures.ts";
import { reply, user, writeSession } from "./support/sessions.ts";
import { hasProgram, startTui } from "./support/tui.ts";

const exportOf = (world) => readFileSync(join(world.project, "HANDOFF.md"), "utf8");

test("has none of the package's markup from earlier sessions", async () => {
	const { pi, world } = await started();
	await pi.hop("/handoff --here one");
	await pi.prompt("/handoff --stay write the docs");
	await pi.prompt(`/handoff-import ${writeSession(world, "other", [user("OTHER-WORK"), reply("Found it.")])}`);
	await pi.say("Use it.");
	await pi.hop("/handoff two");
	await pi.prompt("/handoff --out HANDOFF.md finish");
	expect(exportOf(world)).toContain("OTHER-WORK");
	expect(exportOf(world)).not.toMatch(/<\/|session_query|handoff-\w+\]|Handed off in this session/);
});

test.skipIf(!hasProgram("tmux"))("leaves out an import that was struck out", async () => {
	const world = await scratch();
	world.write("project/spec.md", "PRIVATE-SPEC");
	const tui = await startTui(world, ["--session", writeSession(world, "parent", [user("Start."), reply("Ready.")])]);
	await tui.submit("/handoff-import spec.md");
	await tui.sees(/Imported/);
	await tui.submit("Use it.");
	await tui.sees(/Done\./);
	await tui.submit("/handoff --here --writer none ship it");
	await tui.sees(/alt\+r shows the whole brief/);
	tui.keys("M-r");
	await tui.sees(/The brief: /);
	tui.keys("Down", "Down", "Down", "Space");
	await tui.sees(/struck out[\s\S]*PRIVATE-SPEC/);
	tui.keys("Escape");
	await tui.sees(/1 part struck out/);
	tui.keys("C-c");
	await tui.submit("/handoff --out HANDOFF.md finish");
	await tui.sees(/The brief \(/);
	expect(exportOf(world)).toContain("Ready.");
	expect(exportOf(world)).not.toContain("PRIVATE-SPEC");
});
