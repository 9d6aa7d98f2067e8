/** `keywords`, the gist, and which sessions a query covers. */
import { utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { bash } from "./support/agents.ts";
import { open } from "./support/fixtures.ts";
import { generateSession } from "./support/generate.ts";
import { tokens } from "./support/meter.ts";
import { callTool } from "./support/pi.ts";
import { compaction, reply, tool, user, writeSession } from "./support/sessions.ts";

const ask = ({ world, pi }, input) => callTool(world, pi, "session_query", input);
const BURIED = [
	generateSession(40_000),
	tool("bash", { command: "./x" }, "EADDRINUSE 48213"),
	generateSession(40_000, 2),
];

test("keywords find what the question's words do not, and a result without them asks for some", async () => {
	const opened = await open();
	const query = { question: "Why no start?", sessionPath: writeSession(opened.world, "long", BURIED) };
	const { text: without } = await ask(opened, query);
	expect([without.includes("48213"), without.includes("try again with `keywords`")]).toEqual([false, true]);
	for (const keywords of ["bind EADDRINUSE", ["bind", "EADDRINUSE"]]) {
		const { text, inner } = await ask(opened, { ...query, keywords, scope: null, around: "" });
		expect([text.includes("48213"), text.includes("with `keywords`"), tokens(text) <= 4000, inner]).toEqual([
			true,
			false,
			true,
			[],
		]);
	}
});

test("the gist fills spare room, and does not pass for a match", async () => {
	const opened = await open();
	const sessionPath = writeSession(opened.world, "long", BURIED);
	expect((await ask(opened, { keywords: "EADDRINUSE", sessionPath })).text).toMatch(
		/^Passages[\s\S]*Never edit[\s\S]*48213/,
	);
	expect((await ask(opened, { keywords: "zeppelin", sessionPath })).text).toMatch(/^Nothing matches[\s\S]*Never edit/);
});

test("the project scope covers this project's sessions, names each, and gets past a broken file", async () => {
	const opened = await open({ items: [user("Staging was on 11111."), reply("Yes."), compaction("none")] });
	const { world } = opened;
	const timestamp = "2024-03-01T00:00:00.000Z";
	writeSession(world, "old", [{ type: "session_info", name: "Set-up" }, user("Staging is on 22222.")], { timestamp });
	writeSession(world, "foreign", [user("Staging is on 33333.")], { cwd: world.home });
	world.write("sessions/junk.jsonl", "not JSON");
	expect((await ask(opened, { question: "staging" })).text).not.toContain("22222");
	const { text } = await ask(opened, { question: "staging", scope: "project" });
	expect(text).toMatch(/in 2 sessions[\s\S]*2024-03-01 Set-up\n.*22222[\s\S]*11111/);
	expect(text).not.toContain("33333");
	expect((await ask(opened, { around: text.match(/\[(\w{6}:\d+) /)[1] })).text).toContain("22222");
});

test("the project scope reads the newest session first, and Esc stops it", async () => {
	const opened = await open();
	const { pi, world, requests } = opened;
	for (const [at, name] of ["middle", "newest", "oldest"].entries()) {
		const path = writeSession(world, `${at}`, [{ type: "session_info", name }, generateSession(2_000_000)]);
		utimesSync(path, 0, { oldest: 1, middle: 2, newest: 3 }[name]);
	}
	const stopped = ask(opened, { question: "vendor", scope: "project" });
	const { partialResult } = await pi.next((event) => /^Reading/.test(event.partialResult?.content[0].text));
	await pi.call({ type: "abort" });
	expect(partialResult.content[0].text).toMatch(/^Reading newest/);
	expect([(await stopped).text, requests.length]).toEqual([expect.stringMatching(/abort/i), 1]);
});

test.each([[[]], [["--no-session"]]])(
	"a query reaches what handoffs in place left out, and the parent, with %j",
	async (args) => {
		const script = ({ last }) => {
			const [, animal, port] = last.match(/^Start the (\w+) on (\d+)$/) ?? [];
			return animal && { tools: [bash(`seq 3000; echo ${animal} listens on $((${port} + 1)); seq 900`)] };
		};
		const opened = await open({ args, script });
		const { pi } = opened;
		const hops = { otter: "/handoff go on", walrus: "/handoff --here go on", badger: "/handoff --here go further" };
		for (const [at, [animal, command]] of Object.entries(hops).entries()) {
			await pi.say(`Start the ${animal} on ${at + 1}000`);
			await pi.hop(command);
		}
		for (const [at, animal] of Object.keys(hops).entries()) {
			const { text } = await ask(opened, { question: `${animal} listens`, mode: "search" });
			const [, around] = text.match(
				new RegExp(`\\[(\\w{6}:[\\d+]+) [^[]*(?:\\[…\\][^[]*)*${animal} listens on ${at + 1}001`),
			);
			expect(text).toContain("in 2 sessions");
			expect((await ask(opened, { around })).isError).toBe(false);
		}
	},
);
