/** What a writer is shown to pick from, and what its picks become, through the real pi. */
import { readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, handoffCall } from "./support/agents.ts";
import { act, count, extension, gate, KEY, open } from "./support/fixtures.ts";
import { tokens } from "./support/meter.ts";
import { startRpc } from "./support/pi.ts";
import { NOTES } from "./support/provider.ts";
import { chores, picking, run, section, times } from "./support/records.ts";
import { compaction, reply, sessionText, tool, user } from "./support/sessions.ts";

const lines = (name, length = 60) => times(length, (n) => `${name} line ${n + 1} of what was seen here`).join("\n");
const holds = (request, text) => request.conversation.replaceAll("\n\t", "\n").includes(text);
const read = (path) => ({ name: "read", input: { path } });
const bulk = times(80, (n) => tool("read", { path: `${n}.ts` }, lines(`file ${n}`, 120)));
const SCHEMA = run("psql -c '\\d ledger'", lines("schema"));

test.each(["cold", "warm"])(
	"a pick arrives whole with its command on a %s cache, and nothing else does",
	async (cache) => {
		const items = [user("Build it."), SCHEMA, bulk, run("cat other", lines("other")), chores(5), reply("Ready.")];
		const { pi, requests } = await open({ items, script: picking(/psql/) });
		if (cache === "warm") await pi.say("Good.");
		const first = await pi.hop();
		expect(requests.at(-2).conversation.includes("<transcript>")).toBe(cache === "cold");
		expect(section(first.conversation, "Material").match(/^- \[.*/gm)).toEqual([expect.stringContaining("`psql -c")]);
		expect([holds(first, lines("schema")), /Keep:/.test(first.conversation)]).toEqual([true, false]);
	},
);

test.each([
	["no line", "", true],
	["unknown numbers", "\nKeep: 9001", true],
	["an empty line", "\n**Keep:**", false],
	["a word for nothing", "\nKeep: none", false],
])("the newest items fill the room unless the writer chose: %s", async (_kind, line, isFilled) => {
	const { pi, world } = await open({ items: [user("Build it."), SCHEMA, chores(5), reply("Ready.")] });
	gate(world).release({ text: NOTES + line });
	const first = await pi.hop();
	expect([holds(first, lines("schema")), first.last.includes("Keep")]).toEqual([isFilled, false]);
});

test("a part of a large item is picked by lines or by words, and one that is too large says where the rest is", async () => {
	const items = [user("Go."), ...["a", "b", "c"].map((name) => run(`cat ${name}`, lines(name, 3000))), reply("Seen.")];
	const { pi, world } = await open({ items });
	gate(world).release({ text: `${NOTES}\nKeep: 1:1500-1502, 2:"line 2000 of", 3` });
	const material = section((await pi.hop()).conversation, "Material");
	expect(material.match(/a line \d+/g)).toEqual(["a line 1500", "a line 1501", "a line 1502"]);
	expect([material.includes("b line 2010 "), material.includes("b line 1900 ")]).toEqual([true, false]);
	expect(material).toMatch(/cut from \w+:\d+\] `cat c`[\s\S]*c line 1 [\s\S]*c line 3000 /);
});

test("a picked file arrives as it now is: half edited, changed by a script, or deleted", async () => {
	const { pi, world } = await open();
	for (const name of ["edited", "scripted", "deleted"])
		world.write(`project/${name}.txt`, `${lines(name)}\nOLD-${name}`);
	await act(world, pi, "Rework them.", [
		...["edited", "scripted", "deleted"].map((name) => read(`${name}.txt`)),
		bash("sed -i 's/line 1 of/first line of/' edited.txt"),
		{ name: "edit", input: { path: "edited.txt", edits: [{ oldText: "OLD-edited", newText: "NEW-edited" }] } },
		bash("sed -i s/OLD/NEW/ scripted.txt"),
	]);
	rmSync(`${world.project}/deleted.txt`);
	world.provider.script = picking(/file edited/, /file scripted/, /file deleted/);
	const material = section((await pi.hop()).conversation, "Material");
	expect(material.match(/(OLD|NEW)-\w+/g)).toEqual(["NEW-edited", "NEW-scripted", "OLD-deleted"]);
	expect([count(material, "line 60 of"), count(material, "first line of")]).toEqual([3, 1]);
});

test.each([
	[
		"in the context",
		`pi.on("context", ({ messages }) => ({ messages: messages.map((m) => m.toolName === "read" ? { ...m, content: [{ type: "text", text: "[hidden]" }] } : m) }));`,
	],
	[
		"in the result",
		`pi.on("tool_result", ({ toolName }) => toolName === "read" ? { content: [{ type: "text", text: "[hidden]" }] } : undefined);`,
	],
])("what another extension hid %s comes neither from the log nor from disk", async (_where, hider) => {
	const { pi, world, requests } = await open({ after: [extension(hider)] });
	world.write("project/clients.txt", "PRIVATE");
	await act(world, pi, "Look.", [read("clients.txt"), bash("echo more >> clients.txt")]);
	world.provider.script = picking(/file clients/);
	await pi.hop();
	await pi.prompt("/handoff --back");
	await pi.say("Hello again.");
	await pi.hop("/handoff --writer none go on");
	expect(requests.filter(({ text }) => text.includes("PRIVATE"))).toEqual([]);
});

test("a cold writer learns of an action far back, with the start of its result", async () => {
	const mail = tool("send_mail", { to: "finance@shop.invalid" }, "Sent as MSG-20931.");
	const reads = times(80, (n) => tool("read", { path: `${n}.ts` }, lines(`file ${n}`, 120)));
	const { pi, requests } = await open({ items: [user("Tell them."), chores(10), mail, reads] });
	await pi.draft("/handoff");
	expect(requests[0].last).toMatch(/^\d+ send_mail finance@shop.invalid .* → Sent as MSG-20931/m);
	expect(requests[0].total).toBeLessThan(22_000);
});

test("an older reply is picked into its place in the conversation, whole and once", async () => {
	const later = times(12, (n) => [user(`Now corner ${n}.`), reply(lines(`report ${n}`, 50))]);
	const items = [user("Why is it slow?"), reply(lines("finding", 200)), later];
	const { pi } = await open({ items, script: picking(/agent finding/) });
	const first = await pi.hop();
	expect([
		holds(first, `slow?\n- [agent] ${lines("finding", 200)}`),
		count(first.conversation, "finding line 1 "),
	]).toEqual([true, 1]);
});

test("what one hop kept can be picked at the next, and is gone if it is not", async () => {
	const items = [user("Go."), SCHEMA, run("cat other", lines("other")), chores(5), reply("Ready.")];
	const { pi, world } = await open({ items, script: picking(/psql/, /cat other/) });
	await pi.hop();
	world.provider.script = picking(/psql/);
	const second = await pi.hop();
	expect([holds(second, lines("schema")), holds(second, lines("other"))]).toEqual([true, false]);
});

test("without picks, the last draft's next steps do not come back as material", async () => {
	const { pi, world } = await open({ items: [user("Go."), reply("Ready.")] });
	gate(world).release({ text: `## Critical Context\n${lines("decision", 12)}\n\n## Next Steps\n1. STALE` });
	await pi.hop();
	const { conversation } = await pi.hop("/handoff --writer none go on");
	expect([count(conversation, "decision line 1 "), conversation.includes("STALE")]).toEqual([1, false]);
});

test("only the newest summary of a compaction counts", async () => {
	const items = [user("Go."), compaction("e0", "OLDEST"), reply("On."), compaction("e2", "NEWEST"), reply("On.")];
	const { conversation } = await (await open({ items })).pi.hop("/handoff --writer none go on");
	expect([conversation.includes("OLDEST"), conversation.includes("NEWEST")]).toEqual([false, true]);
});

test("the tool's `keep` copies files through the read tool, masked, and not those that another extension blocks", async () => {
	const guard = extension(
		`pi.on("tool_call", ({ input }) => input.path === ".env" ? { block: true, reason: "No." } : undefined);`,
	);
	const { pi, world } = await open({ after: [guard], items: [user("Go."), SCHEMA, chores(5), reply("Ready.")] });
	world.write("project/plan.md", `${lines("plan")}\n${KEY}`);
	world.write("project/.env", "PRIVATE");
	gate(world, () => true).release({ tools: [handoffCall({ keep: ["plan.md", ".env"] })] });
	const first = await pi.hop("Hand off.");
	expect(holds(first, `${lines("plan")}\n[masked]`)).toBe(true);
	expect([first.text.includes("PRIVATE"), holds(first, lines("schema"))]).toEqual([false, false]);
});

test("an import is picked whole, and the files that it changed are not called only read", async () => {
	const { pi, world } = await open({ items: [user("Go."), tool("read", { path: "tax.ts" }), reply("Seen.")] });
	const side = [user("Check."), tool("write", { path: "tax.ts", content: "" }), reply(lines("finding", 400))];
	await pi.prompt(`/handoff-import ${world.write("side.jsonl", sessionText(side, { cwd: world.project }))}`);
	await pi.say("Read it.");
	world.provider.script = picking(/handoff-import The user imported/);
	const { conversation } = await pi.hop();
	expect(count(conversation, "finding line")).toBe(400);
	expect(section(conversation, "Files")).toMatch(/changed[^\n]*tax\.ts\s*$/);
});

test("the notes of a long import pick from it, also when they come from the cache", async () => {
	const source = sessionText([user("Go."), SCHEMA, bulk, reply("Ready.")]);
	const { pi, world, requests } = await open({ script: picking(/psql/) });
	for (const _time of ["written", "cached"]) {
		await pi.call({ type: "new_session" });
		await pi.prompt(`/handoff-import ${world.write("source.jsonl", source)}`);
		const first = await pi.say("Use it.");
		expect([holds(first, lines("schema")), first.conversation.includes("Keep:")]).toEqual([true, false]);
	}
	expect(requests).toHaveLength(3);
});

test("--resume keeps the picks, adds what was read since, and fits a smaller model", async () => {
	const items = [user("Go."), SCHEMA, run("cat big", lines("big", 700)), chores(5), reply("Ready.")];
	const { pi, world } = await open({ items, script: picking(/psql/, /cat big/) });
	const { providers } = JSON.parse(readFileSync(`${world.home}/models.json`, "utf8"));
	await pi.draft("/handoff go on");
	await pi.prompt("/handoff --back");
	world.write("project/later.txt", lines("later"));
	await act(world, pi, "Read this too.", [read("later.txt")]);
	const resumed = await pi.say(await pi.draft("/handoff --resume"));
	expect([holds(resumed, lines("schema")), holds(resumed, lines("later"))]).toEqual([true, true]);

	providers.second.models[0].contextWindow = 20_000;
	world.write("agent/models.json", JSON.stringify({ providers }));
	const small = await startRpc(world, ["--session", `${world.sessions}/parent.jsonl`]);
	world.provider.script = picking(/psql/, /cat big/);
	await small.draft("/handoff go on");
	await small.prompt("/handoff --back");
	const first = await small.hop("/handoff --resume --model second/far");
	expect([holds(first, lines("schema")), tokens(first.conversation) < 2200]).toEqual([true, true]);
	expect(first.last).not.toContain("written before");
});

test("the record does not say to call session_query while that is off", async () => {
	const items = [user(lines("paste", 3000)), reply("Seen.")];
	const { pi } = await open({ items, args: ["--tools", "read,handoff"] });
	expect((await pi.hop()).conversation).not.toContain("session_query");
});

test("two picks with the same text are both copied", async () => {
	const reads = ["staging.env", "live.env"].map((path) => tool("read", { path }, lines("setting")));
	const { pi } = await open({ items: [user("Go."), reads, reply("Seen.")], script: picking(/staging/, /live/) });
	expect(section((await pi.hop()).conversation, "Material").match(/\w+\.env/g)).toEqual(["staging.env", "live.env"]);
});

test("a file that was read before a compaction is not fetched from disk unpicked", async () => {
	const items = [user("Go."), tool("read", { path: "clients.txt" }, "OLD"), reply("Seen."), compaction("e3")];
	const { pi, world } = await open({ items });
	world.write("project/clients.txt", "PRIVATE");
	await pi.say("On.");
	expect((await pi.hop("/handoff --writer none go on")).conversation).not.toContain("PRIVATE");
});

test("a cold writer reads half of a short context, so that it costs no more than a compaction", async () => {
	const { pi, requests } = await open({ items: [user("Go."), bulk.slice(0, 24), reply("Ready.")] });
	await pi.draft("/handoff go on");
	expect([requests[0].last.includes("<transcript>"), requests[0].total < 15_500]).toEqual([true, true]);
});
