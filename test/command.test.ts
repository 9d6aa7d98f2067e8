import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bash } from "./support/agents.ts";
import { choose, count, gate, open, scratch, started } from "./support/fixtures.ts";
import { runPrint, startRpc } from "./support/pi.ts";
import { reply, user, writeSession } from "./support/sessions.ts";
import { entriesOf, PACKAGE, until } from "./support/world.ts";

test("opens a linked, named successor and sends nothing before review", async () => {
	const { pi, requests, parent } = await started();
	const draft = await pi.draft("/handoff  fix the --force flag\nand keep  spacing");
	expect(draft).toMatch(/^# fix the --force flag\nand keep {2}spacing\n\n\*\*Parent session:\*\* `/);
	expect(draft).toContain(parent.sessionFile);
	expect(requests).toHaveLength(2);
	const first = await pi.say(draft);
	expect(first.conversation).toMatch(/Start on the parser[\s\S]*SCRIPTED-NOTES/);
	const child = await pi.state();
	expect(child.sessionName).toBe("fix the --force flag and keep spacing");
	expect(entriesOf(child.sessionFile)[0].parentSession).toBe(parent.sessionFile);
});

test("model, thinking level and tools carry over and outlast a restart, and settings.json is unchanged", async () => {
	const narrow = `export default (pi) => pi.registerCommand("narrow", { handler: async () => pi.setActiveTools(["read", "handoff"]) });`;
	const { pi, world } = await started({ after: [narrow] });
	await pi.call({ type: "set_model", provider: "scripted", modelId: "other" });
	await pi.call({ type: "set_thinking_level", level: "high" });
	await pi.prompt("/narrow");
	const settings = readFileSync(join(world.home, "settings.json"), "utf8");
	const first = await pi.hop();
	expect(first.body.tools.map(({ name }) => name)).toEqual(["read", "handoff"]);
	await pi.kill();
	const again = await (await startRpc(world, ["--continue"])).state();
	expect([first.body.model, again.model.id, again.thinkingLevel, again.sessionName]).toEqual([
		"other",
		"other",
		"high",
		"go on",
	]);
	expect(readFileSync(join(world.home, "settings.json"), "utf8")).toBe(settings);
});

test("--model and --pick choose the successor's model", async () => {
	const { pi } = await started({ args: ["--models", "scripted/main,second/far"], answer: choose(/far|^high$/) });
	expect((await pi.hop("/handoff --model=scripted/other:low go on")).body.model).toBe("other");
	expect((await pi.state()).thinkingLevel).toBe("low");
	expect((await pi.hop("/handoff --pick go on")).body.model).toBe("far");
	expect(pi.dialogs()[0].options).toEqual(["scripted/main", "second/far"]);
	expect((await pi.state()).thinkingLevel).toBe("high");
});

test("--go sends the draft at once", async () => {
	const { pi, requests } = await started();
	await pi.prompt("/handoff --go --writer none");
	expect((await until(() => requests[1])).last).toMatch(/^# Continue the current work/);
	expect(pi.editorTexts()).toEqual([]);
});

test("a goal or a held message that looks like a command stays text", async () => {
	const { pi, world } = await started();
	const writer = gate(world);
	const drafted = pi.draft("/handoff !touch x \u001b]0;title\u0007\u001b[31mred");
	await writer.reached();
	await pi.prompt("/nonsense \u001b[2Jnow");
	writer.release({ text: "!rm -r .\n\u001b[1m## Next Steps" });
	const draft = await drafted;
	expect(draft).toMatch(/^# !touch x red\n[\s\S]*\n\/nonsense now$/);
	expect(draft).not.toContain("\u001b");
});

test("during a run it waits and says so, while messages still reach that run", async () => {
	const { pi, world, requests } = await started();
	const run = gate(world, ({ last }) => last === "Keep working.");
	await pi.prompt("Keep working.");
	await run.reached();
	const drafted = pi.draft("/handoff go on");
	await pi.notice(/when the current run ends/);
	await pi.prompt("One more thing.", { streamingBehavior: "steer" });
	run.release({ tools: [bash("echo hi")] });
	expect(await drafted).not.toContain("One more thing.");
	expect(requests.slice(2).map(({ isWriter, last }) => isWriter || last)).toEqual(["One more thing.", true]);
});

test("aborting the awaited run cancels the handoff", async () => {
	const { pi, world, requests, parent } = await started();
	const run = gate(world, () => true);
	await pi.prompt("Keep working.");
	await run.reached();
	pi.prompt("/handoff go on");
	await pi.notice(/when the current run ends/);
	await pi.call({ type: "abort" });
	await pi.notice(/Handoff cancelled/);
	expect([requests.length, (await pi.state()).sessionId]).toEqual([2, parent.sessionId]);
});

test("each bad request gets one message, costs nothing and changes nothing", async () => {
	const { pi, requests, parent } = await started();
	const before = readFileSync(parent.sessionFile, "utf8");
	const cases = {
		"/handoff --writter none x": /Unknown flag --writter\. Did you mean --writer\?/,
		"/handoff --writer": /--writer needs a value/,
		"/handoff --go=yes": /--go takes no value/,
		"/handoff --writer nobody x": /Unknown writer "nobody"/,
		"/handoff --model scripted/othre x": /Unknown model "scripted\/othre"\. Did you mean scripted\/other/,
		"/handoff --model scripted/other:loud x": /no thinking level "loud"/,
		"/handoff --template thorogh x": /Unknown template "thorogh"\. Did you mean thorough\?/,
		"/handoff --back --go": /--back does not go with --go/,
		"/handoff --status of the parser": /--status takes no text/,
		"/handoff --resume": /no unsent handoff/,
		"/handoff --cancel": /No handoff is in progress/,
		"/handoff --back": /no saved parent/,
		"/handoff --next": /no successor/,
		"/handoff --help": /--resume +reopen/,
	};
	for (const [command, message] of Object.entries(cases))
		expect(await pi.told(command)).toEqual([expect.stringMatching(message)]);
	const [, locked] = (await pi.told("/handoff --model anthropic/claude-opus"))[0].match(/"(.*?)"/);
	expect(await pi.told(`/handoff --writer ${locked}-4-5 x`)).toEqual([
		expect.stringMatching(/no credentials; run \/login anthropic/),
	]);
	expect([requests.length, readFileSync(parent.sessionFile, "utf8")]).toEqual([1, before]);
});

test("no conversation and no model are each named", async () => {
	const { pi, world } = await open();
	expect(await pi.told("/handoff go on")).toEqual(["There is no conversation to hand off yet."]);
	world.write("agent/models.json", '{"providers":{}}');
	const bare = await startRpc(world, ["--session", writeSession(world, "old", [user("Hello."), reply("Hi.")])]);
	expect(await bare.told("/handoff go on")).toEqual([expect.stringMatching(/No model is selected/)]);
});

test("under pi -p the successor's reply is printed, and a failure exits with 1", async () => {
	const world = await scratch({
		script: ({ last }) => (last.startsWith("# go on") ? { text: "FROM-SUCCESSOR" } : undefined),
	});
	expect(await runPrint(world, ["Start.", "/handoff go on"])).toMatchObject({ code: 0, stdout: "FROM-SUCCESSOR" });
	world.provider.script = ({ isWriter }) => (isWriter ? { status: 401, message: "bad key" } : undefined);
	const failed = await runPrint(world, ["Start.", "/handoff go on"]);
	expect([failed.code, count(failed.stderr, "Handoff failed")]).toEqual([1, 1]);
});

test("works with --no-session", async () => {
	const { pi, world } = await started({ args: ["--no-session"] });
	expect((await pi.hop()).conversation).toMatch(/Start on the parser[\s\S]*\(not saved\)[\s\S]*SCRIPTED-NOTES/);
	expect(world.sessionFiles()).toEqual([]);
});

test("adds at most 450 tokens to an ordinary request", async () => {
	const [bare, loaded] = await Promise.all(
		[[], [PACKAGE]].map(async (packages) => (await open({ packages })).pi.say("Hello.")),
	);
	expect(loaded.text).toMatch(/"session_query"[\s\S]*Suggest `\/handoff/);
	expect(loaded.total - bare.total).toBeLessThanOrEqual(450);
});

test("/handoff is registered before the longer commands, so that /hand completes to it", async () => {
	const { pi } = await open();
	const names = (await pi.call({ type: "get_commands" })).data.commands.map(({ name }) => name);
	expect(names.find((name) => name.startsWith("hand"))).toBe("handoff");
});
