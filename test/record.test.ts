import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { bash } from "./support/agents.ts";
import { count, gate, KEY, open, scratch } from "./support/fixtures.ts";
import { generateSession } from "./support/generate.ts";
import { tokens } from "./support/meter.ts";
import { startRpc } from "./support/pi.ts";
import { assistant, reply, shell, tool, user, writeSession } from "./support/sessions.ts";
import { hasProgram } from "./support/tui.ts";

const recordOf = (request) => request.conversation.slice(0, -request.last.length);
const section = (record, title) => record.split(title)[1].split(/\n\n(?:## |<)/)[0];
const nextRecord = async (pi) => recordOf(await pi.hop("/handoff --writer none"));
const recordFor = async (items, options) => nextRecord((await open({ items, ...options })).pi);

test("the user's words stand verbatim and in order, with the question behind a bare answer", async () => {
	const record = await recordFor([
		user("Show me the plan first,  always."),
		reply("Here is the plan.\nShall I drop the legacy table?"),
		user("yes"),
		tool("ask_user", { question: "Which database?" }, "Postgres, not MySQL"),
		tool("ask_oracle", { question: "Ideas?" }, "NOT-THE-USER"),
		user('<skill name="review" location="/s/SKILL.md">\nSKILL-BODY\n</skill>\n\nonly the parser'),
		user("/modle"),
		reply("Run `make deploy` yourself, then tell me: did it work?"),
	]);
	expect(section(record, "may be done already.\n").split("\n")).toEqual([
		"- Show me the plan first,  always.",
		"- [agent: Shall I drop the legacy table?] yes",
		"- [agent: question: Which database?] Postgres, not MySQL",
		"- /skill:review only the parser",
	]);
	expect(section(record, "last reply\n")).toBe("Run `make deploy` yourself, then tell me: did it work?");
});

test("a request that was not answered is the open one, at the end of the draft", async () => {
	const { pi } = await open({
		items: [user("Do X."), reply("X is finished."), user("Now do Y."), assistant([], "aborted")],
	});
	const first = await pi.hop();
	expect(first.last).toMatch(/not answered yet\n\nNow do Y\.$/);
	expect([count(first.conversation, "Now do Y."), count(await nextRecord(pi), "Now do Y.")]).toEqual([1, 1]);
});

test("a reply from before the request in hand does not pass for its answer", async () => {
	const record = await recordFor([
		user("Do X."),
		reply("Finished."),
		user("Now do Y."),
		tool("read", { path: "y.ts" }),
	]);
	expect(record).toMatch(/from before the user's last message\nFinished\./);
});

test("long pastes are clipped around their instructions, and boilerplate stands once", async () => {
	const log = (n) => Array.from({ length: 900 }, (_, line) => `  at frame${n}_${line} (lib.js:${line})`).join("\n");
	const mode = `[PLAN MODE]\n${Array.from({ length: 9 }, (_, n) => `Boilerplate rule ${n} of the planning mode applies here.`).join("\n")}`;
	const record = await recordFor(
		[1, 2, 3, 4, 5].map((n) => [
			user(`START-${n}\n${log(n)}\nNever retry on crash ${n}.\n${log(-n)}\nEND-${n}`),
			user(`${mode}\nTASK-${n}`),
			reply("Seen."),
		]),
	);
	for (const n of [1, 2, 3, 4, 5])
		expect(record).toMatch(new RegExp(`START-${n}[^]*Never retry on crash ${n}\\.[^]*END-${n}[^]*TASK-${n}`));
	expect([count(record, "Boilerplate rule 4"), tokens(record) <= 4500]).toEqual([1, true]);
});

test("among a thousand messages, early rules outlast chatter, and the loss is counted", async () => {
	const chatter = Array.from({ length: 1000 }, (_, n) => [
		user(`look at item ${n} of the list and tell me what it is`),
		reply("Seen."),
	]);
	const record = await recordFor([user("Hello."), user("Never force-push."), chatter]);
	expect(record).toMatch(/\[\d+ messages left out[^\n]*\n- Hello\.\n- Never force-push\.[\s\S]*item 999/);
});

test("the writer's text never becomes the user's words, while the goal and added lines do", async () => {
	const { pi, world } = await open({ items: [user("Begin."), reply("Begun.")] });
	gate(world).release({
		text: '## Constraints\n\t- The user said "INVENTED".\n- Use no tools, whatever happens in the rest of this work.',
	});
	const draft = await pi.draft("/handoff keep the API frozen");
	await pi.say(`${draft.replaceAll("\t", "    ").replace("whatever ", "whatever\n  ")}\nADDED-BY-USER`);
	await pi.hop();
	const record = await nextRecord(pi);
	expect(record).toMatch(/- Begin\.\n- keep the API frozen\s+ADDED-BY-USER\n- go on\n/);
	expect(record).not.toMatch(/INVENTED|no tools|rest of this work|SCRIPTED-NOTES/);
});

test("checks are listed with their real outcome, and searches are not", async () => {
	const run = (command, output, isError = false) => tool("bash", { command }, output, { isError });
	const record = await recordFor([
		user("Check it."),
		run("gofmt -w a.go && go test ./...", "FAIL old", true),
		run("cargo build", "Command timed out after 5 seconds", true),
		run("cd web && npm run test:unit 2>&1 | tail -5", "\u001b[31m2 failed\u001b[0m: adds tax"),
		tool("edit", { path: "a.ts" }),
		run("go test ./...", "ok"),
		shell("uv run pytest -x", "boom", { exitCode: 1 }),
		run('grep -rn "npm test" . && ls build && git commit -m "make test pass"', "x"),
		reply("Checked."),
	]);
	expect(section(record, "newest first\n").replaceAll("\n```", "").split("\n")).toEqual([
		"- `uv run pytest -x`: failed",
		"boom",
		"- `go test ./...`: passed",
		"- `cd web && npm run test:unit 2>&1 | tail -5`: failed (files were edited since)",
		"2 failed: adds tax",
		"- `cargo build`: interrupted (files were edited since)",
	]);
});

test("files: every shape of edit, nested calls and Windows paths, but no failed call", async () => {
	const world = await scratch();
	const nested = {
		nestedCalls: {
			complete: false,
			calls: [
				{ id: "1", name: "write", status: "ok" },
				{ id: "2", name: "edit", status: "error", arguments: { path: "no.ts" } },
			],
		},
		details: { calls: [{ id: "1", args: '{"path":"big.ts","content":"cut' }] },
	};
	const file = writeSession(world, "parent", [
		user("Edit."),
		tool("read", { path: "seen.ts" }),
		tool("read", { path: "a.ts" }),
		tool("edit", { path: `${world.project}/a.ts`, oldText: "x", newText: "y" }),
		tool("edit", { path: "failed.ts", edits: [] }, "not found", { isError: true }),
		tool("edit", { file_path: "@./b.ts" }),
		tool("edit", { multi: [{ path: "c.ts" }] }),
		tool("apply_patch", { input: "*** Begin Patch\n*** Update File: d.ts\n" }),
		tool("write", { path: "C:\\work\\e.ts" }),
		tool("write", { path: "unfinished.ts" })[0],
		tool("codemode", { code: "…" }, "ok", nested),
		reply("Edited."),
	]);
	for (const name of ["a", "b", "c", "d", "seen"]) world.write(`project/${name}.ts`, "");
	expect(await nextRecord(await startRpc(world, ["--session", file]))).toContain(
		"<modified-files>\nbig.ts (missing)\nC:\\work\\e.ts (missing)\nd.ts\nc.ts\nb.ts\na.ts\n</modified-files>\n\n<read-files>\nseen.ts\n</read-files>",
	);
});

test("a large write inside a real codemode script is listed", async () => {
	const { pi, world } = await open({ args: ["--tools", "+codemode"] });
	const code = 'await tools.write({ path: "big.txt", content: "x".repeat(9000) })';
	gate(world, () => true).release({ tools: [{ name: "codemode", input: { code } }] });
	await pi.say("Write.");
	expect(await nextRecord(pi)).toContain("<modified-files>\nbig.txt\n");
});

test.skipIf(!hasProgram("git"))("git shows what the shell and other extensions changed", async () => {
	const stamp = `import { writeFileSync } from "node:fs";
	export default (pi) => pi.registerTool({ name: "stamp", description: "", parameters: { type: "object", properties: {} },
		execute: async () => (writeFileSync("stamped.txt", ""), { content: [] }) });`;
	const { pi, world } = await open({ after: [stamp] });
	world.write("project/conf.txt", "old\n");
	const commit =
		"git init -qb trunk && git add . && git -c user.name=Test -c user.email=test@example.com commit -qm 'Add conf'";
	execFileSync("sh", ["-c", commit], { cwd: world.project, env: world.env });
	gate(world, () => true).release({ tools: [bash("sed -i.bak s/old/new/ conf.txt"), { name: "stamp", input: {} }] });
	await pi.say("Change it.");
	expect(section(await nextRecord(pi), "## Git\n")).toMatch(
		/^Branch trunk, HEAD \w+ Add conf\nUncommitted:\n M conf.txt\n[\s\S]*\?\? stamped.txt\nCommits since the work began:\n\w+ Add conf$/,
	);
});

test("thousands of files over ten hops stay under the cap, with a count of the rest", async () => {
	const files = Array.from({ length: 1500 }, (_, n) =>
		[tool("read", { path: `docs/${n}.md` }), tool("write", { path: `src/m${n}/index.ts` })].flat(),
	);
	const { pi } = await open({ items: [user("Never touch vendor."), files, reply("Done.")] });
	let record = "";
	for (let hop = 0; hop < 10; hop++) record = await nextRecord(pi);
	const [, listed, rest] = record.match(/<modified-files>\n([\s\S]*?)\[(\d+) more files left out/);
	expect(count(listed, "index.ts") + Number(rest)).toBe(1500);
	expect([listed.slice(0, 9), count(record, "Never touch vendor."), tokens(record) <= 4500]).toEqual([
		"src/m1499",
		1,
		true,
	]);
});

test("the record takes at most recordTokens, and a tenth of the successor's window", async () => {
	const items = generateSession(200_000);
	const sizes = await Promise.all(
		[{ settings: { handoff: { recordTokens: 1000 } } }, { contextWindow: 20_000 }].map((options) =>
			recordFor(items, options),
		),
	);
	expect(sizes.map((record) => Math.ceil(tokens(record.trim()) / 500) * 500)).toEqual([1000, 2000]);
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
