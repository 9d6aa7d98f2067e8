/** What crosses handoffs in place, new sessions and pi's compactions when they follow one another. */
import { expect, test } from "vitest";
import { bash } from "./support/agents.ts";
import { act, extension, open } from "./support/fixtures.ts";
import { picking, run, section, times } from "./support/records.ts";
import { compaction, reply, tool, user } from "./support/sessions.ts";

const news = (content) => ({ type: "custom_message", customType: "job", content, display: true });
const lines = (name) => times(40, (n) => `${name} line ${n}`).join("\n");
/** Does what the review screen does to a record's first entry. */
const STRIKER = extension(`pi.registerCommand("strike", { handler: (_, ctx) => {
	const { id, facts } = ctx.sessionManager.getBranch().find(({ type }) => type === "compaction").details;
	pi.appendEntry("handoff-struck", { version: 3, id, positions: [0], keys: [facts.keys[0]] });
} });`);

test.each([
	["a handoff in place", "/handoff --here go on"],
	["pi's compaction", undefined],
])("an answer through an ask tool outlasts %s", async (_kind, command) => {
	const asked = [user("Go."), tool("ask_user", { question: "Which database?" }, "Never PRODUCTION"), reply("Noted.")];
	const items = [asked, user("On."), reply("Ready."), command ? [] : compaction("e4")];
	const { pi } = await open({ items, script: picking() });
	if (command) await pi.hop(command);
	expect((await pi.hop()).conversation).toMatch(/Which database\?\n- \[answer.*Never PRODUCTION/);
});

test("an extension's message crosses handoffs in place, unless it was hidden", async () => {
	const hider = `pi.on("context", ({ messages }) => ({ messages: messages.filter((m) => m.content !== "PRIVATE") }));`;
	const items = [user("Go."), news("Build 4411 is out."), news("PRIVATE"), reply("Ready.")];
	const { pi } = await open({ items, after: [extension(hider)], script: picking() });
	for (const flag of ["--here", "--here", "--new"]) {
		const { conversation } = await pi.hop(`/handoff ${flag} go on`);
		expect(conversation.match(/Build 4411|PRIVATE/g)).toEqual(["Build 4411"]);
	}
});

test("words that are said again after a compaction cost neither the todo list nor the file as it is now", async () => {
	const todos = tool("todo", {}, "ok", { details: { todos: [{ text: "OPEN-ITEM" }] } });
	const before = [user("continue"), todos, tool("read", { path: "a.txt" }, "a"), reply("Seen.")];
	const items = [before, user("continue"), reply("Ready."), compaction("e6")];
	const { pi, world } = await open({ items, script: picking(/file b.txt/) });
	world.write("project/b.txt", "OLD");
	await act(world, pi, "Edit.", [{ name: "read", input: { path: "b.txt" } }, bash("echo NEW > b.txt")]);
	const { conversation } = await pi.hop();
	expect([section(conversation, "Open todo"), section(conversation, "Material")]).toEqual([
		expect.stringContaining("OPEN-ITEM"),
		expect.stringContaining("NEW"),
	]);
});

test("output on a branch that /tree has just entered is not taken for hidden", async () => {
	const jump = `pi.registerCommand("jump", { handler: (id, ctx) => ctx.navigateTree(id) });`;
	const other = { message: { ...reply("Otherwise."), timestamp: 1 }, parentId: "e0" };
	const items = [user("Go."), run("cat schema", lines("schema")), reply("Seen."), other];
	const { pi } = await open({ items, after: [extension(jump)] });
	await pi.say("On.");
	await pi.prompt("/jump e3");
	expect((await pi.hop("/handoff --writer none go on")).conversation).toContain("schema line 20");
});

test("a message that was struck out in place stays out in a clone of the session", async () => {
	const { pi, file } = await open({ items: [user("Use MISTAKEN."), reply("Ready.")], after: [STRIKER] });
	const draft = await pi.draft("/handoff --here go on");
	await pi.prompt("/strike");
	expect((await pi.say(draft)).conversation).not.toContain("MISTAKEN");
	await pi.call({ type: "clone" });
	expect((await pi.state()).sessionFile).not.toBe(file);
	expect((await pi.hop()).conversation).not.toContain("MISTAKEN");
});

test("pi's compaction of the first run after a handoff in place repeats the record, and is still a summary", async () => {
	const items = [user("Use MISTAKEN."), reply("Sure?"), user("Use WANTED."), reply("Ready.")];
	const script = ({ isCompaction }) => (isCompaction ? { text: "HALF-DONE" } : undefined);
	const settings = { compaction: { keepRecentTokens: 100 } };
	const { pi, world } = await open({ items, script, settings, after: [STRIKER] });
	const draft = await pi.draft("/handoff --here go on");
	await pi.prompt("/strike");
	await act(world, pi, draft, [bash("seq 500"), bash("seq 600"), bash("echo $((4400 + 11))")]);
	await pi.call({ type: "compact" });
	const compacted = await pi.say("On.");
	expect(compacted.conversation).toContain("split turn");
	const handedOn = await pi.hop("/handoff --writer none go on");
	for (const { conversation } of [compacted, handedOn]) {
		const found = conversation.match(/MISTAKEN|Sure\?|WANTED|HALF-DONE|4411/g);
		expect(found).toEqual(["Sure?", "WANTED", "HALF-DONE", "4411"]);
	}
});

test("notes from a handoff in place are not repeated beside the same notes", async () => {
	const { pi } = await open({ items: [user("Go."), reply("Ready.")] });
	await pi.hop("/handoff --here go on");
	expect((await pi.hop()).conversation.match(/Handed off in this|SCRIPTED-NOTES/g)).toEqual(["SCRIPTED-NOTES"]);
});
