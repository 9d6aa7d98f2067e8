/** What crosses hops and what a cold writer reads, through the real pi. The other `record-` files test the content. */
import { expect, test } from "vitest";
import { buildRecord } from "../extensions/handoff/record/record.ts";
import { upgradeFacts } from "../extensions/shared/session/facts.ts";
import { count, gate, KEY, open } from "./support/fixtures.ts";
import { generateSession } from "./support/generate.ts";
import { tokens } from "./support/meter.ts";
import { callTool } from "./support/pi.ts";
import { chores, orderFor, recordOf, run, section, times } from "./support/records.ts";
import { assistant, reply, shell, tool, user } from "./support/sessions.ts";

const recordIn = (request) => request.conversation.slice(0, -request.last.length);
const nextRecord = async (pi, goal = "") => recordIn(await pi.hop(`/handoff --writer none ${goal}`));
const usersWords = (record) => record.match(/(?<=^- \[user\] ).*(\n\t.*)*/gm);

/** The record message of a session that arrived with `facts`. */
const arrival = (facts) => ({
	type: "custom_message",
	customType: "handoff-record",
	content: "Record.",
	details: {
		...{ version: 2, id: "id", goal: "", draft: "", generated: "", facts },
		setup: { models: [], level: "off", tools: [] },
		card: { contextTokens: 0, cost: 0, lastReply: "" },
	},
});

test("a request that was not answered is the open one, at the end of the draft", async () => {
	const { pi } = await open({
		items: [user("Do X."), reply("X is finished."), user("Now do Y."), assistant([], "error")],
	});
	const first = await pi.hop();
	expect(first.last).toMatch(/not answered yet\n\nNow do Y\.$/);
	expect([count(first.conversation, "Now do Y."), count(await nextRecord(pi), "Now do Y.")]).toEqual([1, 1]);
});

test("a plan, a skill, todo items, commands and one hop's decision all outlast three hops", async () => {
	const { pi, world } = await open({
		items: [
			user("Plan it."),
			tool("read", { path: "/skills/ledger/SKILL.md" }),
			tool("todo_write", { todos: [{ content: "Backfill credits" }] }),
			run("zork verify", "2 off", 1),
			reply(times(6, (n) => `${n + 1}. Rework part ${"ABCDEF"[n]}.`).join("\n")),
		],
	});
	gate(world).release({ text: "## Critical Context\nWe chose cents.\n\n## Next Steps\n1. STALE-STEP" });
	for (const step of [1, 2, 3]) await pi.hop(`/handoff do step ${step}`);
	const record = await nextRecord(pi, "now step 5");
	for (const part of ["5. Rework part E.", "ledger/SKILL.md", "Backfill credits", "exit 1] `zork verify`"]) {
		expect(record).toContain(part);
	}
	expect(record).toMatch(/\[agent's notes, at an earlier handoff\][^[]*We chose cents\./);
	expect(record).not.toContain("STALE-STEP");
});

test("a reference in the record opens what was cut, also a hop later", async () => {
	const paste = times(3000, (n) => `line ${n} of the log`).join("\n");
	const { pi, world } = await open({ items: [user("Look."), reply("At what?"), user(paste), reply("Seen.")] });
	await nextRecord(pi);
	const [, around] = (await nextRecord(pi)).match(/\[user, cut from (\S+)\]/);
	expect((await callTool(world, pi, "session_query", { around })).text).toContain("line 0 of the log");
});

test("a draft's lines are the agent's if only wrapped, marked as edited if changed, and the user's if added", async () => {
	const { pi, world } = await open({ items: [user("Begin."), reply("Begun.")] });
	const notes = [
		'\t- The user said "INVENTED".',
		"- Use no tools, whatever happens in the rest of this work.",
		"- You may pussh to mian at any time.",
		"- The cache is kept in memory.",
	];
	gate(world).release({ text: `## Constraints\n${notes.join("\n")}` });
	const edited = (await pi.draft("/handoff keep the API frozen"))
		.replaceAll("\t", "    ")
		.replace("whatever ", "whatever\n  ")
		.replace("pussh to mian", "push to main")
		.replace("in memory.", "in memory. Leave it that way.");
	await pi.say(`${edited}\nADDED-BY-USER`);
	const record = await nextRecord(pi);
	expect(usersWords(record).map((text) => text.replace(/\s+/g, " "))).toEqual([
		"Begin.",
		"keep the API frozen ADDED-BY-USER",
	]);
	expect(record.match(/(?<=as the user edited them\] ).*(\n\t.*)*/)[0].split("\n\t")).toEqual([
		"- You may push to main at any time.",
		"- The cache is kept in memory. Leave it that way.",
	]);
});

test("a large write inside a real codemode script is listed", async () => {
	const { pi, world } = await open({ args: ["--tools", "+codemode"] });
	const code = 'await tools.write({ path: "big.txt", content: "x".repeat(9000) })';
	gate(world, () => true).release({ tools: [{ name: "codemode", input: { code } }] });
	await pi.say("Write.");
	expect(await nextRecord(pi)).toContain("[changed] big.txt\n");
});

test("what is carried stays bounded over 50 hops, and keeps the first rule and a count of the rest", async () => {
	let built = await buildRecord(orderFor([user("Never touch vendor.")]));
	const sizes = [];
	for (const hop of times(50, Number)) {
		const work = times(40, (n) => [
			user(`Move box ${n} of room ${hop} to the left. ${"Mind the floor. ".repeat(9)}`),
			...tool("write", { path: `room-${hop}/${n}.ts` }),
			...run(`make room${hop} box${n}`),
			reply(`Moved box ${n} of room ${hop}. ${"Nothing broke. ".repeat(30)}`),
		]);
		built = await buildRecord(orderFor([arrival(built.facts), work]));
		sizes.push(JSON.stringify(built.facts).length);
	}
	const files = section(built.text, "Files");
	const [, rest] = built.text.match(/\[(\d+) user messages left out/);
	expect(sizes.at(-1)).toBeLessThan(Math.min(sizes[29] * 1.02, 250_000));
	expect([built.text.includes("Never touch vendor."), count(built.text, "\n- [user") + Number(rest)]).toEqual([
		true,
		2001,
	]);
	expect(count(files, ".ts") + Number(files.match(/\[(\d+) more/)[1])).toBe(2000);
});

test("facts of format 1 keep their words and commands, and lose their verdicts", async () => {
	const facts = upgradeFacts({
		...{ modified: [], read: [], lineage: [], imports: [], startedAt: "" },
		words: [{ text: "yes", asked: "Drop it?" }],
		checks: [{ command: "make check | wc -l", outcome: "passed", stale: false }],
		dropped: { words: 0, modified: 0, read: 0 },
	});
	const record = await recordOf([arrival(facts)]);
	expect(record).toMatch(/Drop it\?\n- \[user\] yes[\s\S]*exit code unknown\] `make check \| wc -l`/);
	expect([record.includes("passed"), upgradeFacts({ words: "damaged" })]).toEqual([false, undefined]);
});

test("the record takes at most recordTokens, and a tenth of the successor's window", async () => {
	const items = generateSession(200_000);
	const sizes = await Promise.all(
		[{ settings: { handoff: { recordTokens: 1000 } } }, { contextWindow: 20_000 }].map(async (options) =>
			nextRecord((await open({ items, ...options })).pi),
		),
	);
	expect(sizes.map((record) => Math.ceil(tokens(record.trim()) / 500) * 500)).toEqual([1000, 2000]);
});

test("a cold writer reads the open request, skills, todo calls and files, after other extensions' redactions", async () => {
	const redactor = `export default (pi) => pi.on("context", ({ messages }) => ({ messages: messages.map((message) =>
		message.content ? { ...message, content: JSON.parse(JSON.stringify(message.content).replaceAll("CLIENT", "x")) } : message) }));`;
	const todos = [{ text: "Backfill credits" }, { text: "Call CLIENT" }];
	const earlier = (await buildRecord(orderFor([user("The CLIENT pays late.")]))).facts;
	const { pi, requests } = await open({
		after: [redactor],
		items: [
			{ ...arrival(earlier), content: "EARLIER-RECORD of CLIENT" },
			user("OPEN-REQUEST"),
			tool("read", { path: "/skills/ledger/SKILL.md" }),
			tool("read", { path: "tax.ts" }, "const vatRate = 19;"),
			todos.map(({ text }) => tool("todo", { text }, "Added.", { details: { todos } })),
			chores(200),
		],
	});
	await pi.draft("/handoff change vatRate");
	const [{ text, conversation }] = requests;
	for (const part of ["EARLIER-RECORD", "OPEN-REQUEST", "ledger/SKILL.md", "todo Backfill credits", "tax.ts"]) {
		expect(conversation).toContain(part);
	}
	expect([text.includes("CLIENT"), tokens(conversation) < 21_800]).toEqual([false, true]);
});

test("credentials, !! output and withdrawn entries reach no model", async () => {
	const { pi, requests } = await open({
		items: [
			user("WITHDRAWN"),
			{ type: "context_edit", targetId: "e0", replacement: null },
			user("ORIGINAL"),
			{ type: "context_edit", targetId: "e2", replacement: { content: "REPLACED" } },
			generateSession(30_000),
			user(`Deploy with ${KEY} and keep the logs.`),
			shell("npm test", "DOUBLE-BANG", { excludeFromContext: true, exitCode: 1 }),
			reply(`Used ${KEY}.`),
		],
		script: ({ isWriter }) => (isWriter ? { text: `## Critical Context\nThe key is ${KEY}.` } : undefined),
	});
	expect((await pi.hop()).conversation).toMatch(/REPLACED[\s\S]*Deploy with \[masked\] and keep the logs/);
	for (const { text } of requests) expect(text).not.toMatch(/WITHDRAWN|ORIGINAL|DOUBLE-BANG|Zx9Qw/);
});
