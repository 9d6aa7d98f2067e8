/** Side tasks are known on both sides, and report back. */
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bash, handoffCall } from "./support/agents.ts";
import { act, choose, count, gate, open, started } from "./support/fixtures.ts";
import { startRpc } from "./support/pi.ts";
import { reply, user, writeSession } from "./support/sessions.ts";

const SHARED = "Another agent goes on with the main work in the same checkout";
const answers = (pi) => pi.notices().filter((text) => text.includes("has answered"));
const commandIn = (notice) => notice.split("\n").at(-1);

async function spinOff(pi, args = "WRITE-THE-DOCS") {
	const [notice] = await pi.told(`/handoff --stay ${args}`);
	return notice.match(/pi --session (\S+)$/)[1];
}

async function openSide(world, path) {
	const side = await startRpc(world, ["--session", path]);
	return { side, draft: side.editorTexts()[0] };
}

test("both agents are told, also after each has handed off", async () => {
	const { pi, world } = await started();
	const path = await spinOff(pi);
	expect((await pi.say("What is left?")).conversation).toMatch(/another agent[\s\S]*WRITE-THE-DOCS[\s\S]*What is left/);
	await pi.hop("/handoff --writer none");
	const { conversation } = await pi.hop("/handoff --writer none go on");
	expect(conversation).toMatch(/other agents have taken[\s\S]*WRITE-THE-DOCS/);
	expect(conversation).not.toContain(SHARED);

	const { side, draft } = await openSide(world, path);
	expect((await side.say(draft)).conversation).toContain(SHARED);
	for (const _ of [1, 2]) expect((await side.hop("/handoff --writer none more")).conversation).toContain(SHARED);
});

test("a side task in another folder is not said to share the checkout", async () => {
	const { pi, world } = await started();
	mkdirSync(join(world.root, "elsewhere"));
	const { side, draft } = await openSide(world, await spinOff(pi, "--cwd ../elsewhere port it"));
	expect((await side.say(draft)).conversation).not.toContain(SHARED);
	expect((await pi.say("And now?")).conversation).toMatch(/works in \S+elsewhere/);
});

test("an idle parent's user is told once that a side task has answered, and the command imports it", async () => {
	const { pi, world, parent } = await started();
	const { side, draft } = await openSide(world, await spinOff(pi));
	const run = gate(world, ({ last }) => last.includes("# WRITE-THE-DOCS"));
	const answered = side.say(draft);
	await run.reached();
	await pi.say("Still working?");
	expect(answers(pi)).toEqual([]);
	run.release({ text: "SIDE-RESULT" });
	await answered;
	const notice = await pi.notice(/"WRITE-THE-DOCS" has answered/);
	await side.say("One more thing.");
	await pi.say("And now?");
	expect(answers(pi)).toHaveLength(1);

	await pi.kill();
	const again = await startRpc(world, ["--session", parent.sessionFile]);
	await again.prompt(commandIn(notice));
	expect((await again.say("Use it.")).conversation).toContain("SIDE-RESULT");
	expect((await again.hop("/handoff --writer none")).conversation).not.toContain("other agents have taken");
	expect(answers(again)).toEqual([]);
});

test("an answer after both sides have handed off reaches the user, and the import has every hop once", async () => {
	const { pi, world } = await started();
	const path = await spinOff(pi);
	await pi.hop("/handoff main work");
	const { side, draft } = await openSide(world, path);
	await act(world, side, draft, [bash("echo FIRST-$((1+1))"), handoffCall({ goal: "part two", start: false })]);
	await side.next(({ method, text }) => method === "set_editor_text" && text.startsWith("# part two"), 0);
	await pi.say("Anything?");
	expect(answers(pi)).toEqual([]);
	await side.say(`${side.editorTexts().at(-1)}\n\nSECOND-FINDING`);
	await pi.notice(/has answered/);

	await pi.prompt(`/handoff-import ${path}`);
	await side.hop("/handoff --writer none part three");
	await side.say("THIRD-FINDING");
	await pi.prompt(`/handoff-import ${path}`);
	const { conversation } = await pi.say("Use it.");
	expect(["FIRST-2", "SECOND-FINDING", "THIRD-FINDING"].map((part) => count(conversation, part))).toEqual([1, 1, 1]);
});

test("the picker starts on side tasks, those with an answer first, and leads on to every session", async () => {
	const picks = [/Another/, /Deploy/, /lexer/];
	const { pi, world } = await started({ answer: (dialog) => choose(picks.shift())(dialog) });
	writeSession(world, "other", [user("Deploy it."), reply("OTHER-RESULT")]);
	const { side, draft } = await openSide(world, await spinOff(pi, "fix the lexer"));
	await spinOff(pi, "write the docs");
	await side.say(`${draft}\n\nLEXER-FINDING`);
	await pi.notice(/has answered/);
	for (const _ of [1, 2]) await pi.prompt("/handoff-import");
	expect(pi.dialogs()[0].options).toEqual([
		"fix the lexer (answered)",
		"write the docs (no answer yet)",
		"Another session…",
	]);
	expect((await pi.say("Use them.")).conversation).toMatch(/OTHER-RESULT[\s\S]*LEXER-FINDING/);
});

test("pi --continue opens the parent after a look at the side session, and that one once it was used", async () => {
	const { pi, world, file } = await open({ items: [user("Start."), reply("Started.")], answer: choose(/DOCS/) });
	const continued = async () => (await (await startRpc(world, ["--continue"])).state()).sessionFile;
	const path = await spinOff(pi);
	await pi.prompt("/handoff --next");
	await pi.prompt("/handoff --back");
	expect(await continued()).toBe(file);
	const { side, draft } = await openSide(world, path);
	await side.say(draft);
	await pi.notice(/has answered/);
	expect(await continued()).toBe(path);
});

test("in another folder, pi --continue opens the successor that the user went to, and no unopened side session", async () => {
	const { pi, world } = await started();
	const elsewhere = { ...world, project: join(world.root, "elsewhere") };
	mkdirSync(elsewhere.project);
	const continued = async () => (await (await startRpc(elsewhere, ["--continue"])).state()).sessionFile;
	const earlier = writeSession(elsewhere, "earlier", [user("Start."), reply("Started.")]);
	await spinOff(pi, "--cwd ../elsewhere aside");
	expect(await continued()).toBe(earlier);
	await pi.draft("/handoff --cwd ../elsewhere port it");
	expect(await continued()).toBe((await pi.state()).sessionFile);
});
