/** Links between sessions hold when their files move. */
import { cpSync, mkdirSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { locate } from "../extensions/shared/session/link.ts";
import { open, scratch } from "./support/fixtures.ts";
import { callTool, startRpc } from "./support/pi.ts";
import { reply, sessionText, user } from "./support/sessions.ts";

test.each([
	["moved", renameSync],
	["copied", (from, to) => cpSync(from, to, { recursive: true })],
])("in a %s sessions folder, queries, the chain, --back, --next and imports stay within it", async (_, move) => {
	const { world, pi, file } = await open({ items: [user("The staging port is 48213."), reply("Noted.")] });
	const files = [file];
	for (const goal of ["second", "third"]) {
		await pi.hop(`/handoff ${goal}`);
		await pi.say(`Work of the ${goal}.`);
		files.push((await pi.state()).sessionFile);
	}
	await pi.kill();
	const folder = join(world.root, "new laptop");
	move(world.sessions, folder);
	mkdirSync(world.sessions, { recursive: true });
	const [first, second, third] = files.map((path) => join(folder, basename(path)));
	const next = await startRpc(world, ["--session-dir", folder, "--session", third]);
	for (const sessionPath of [undefined, ...files.slice(0, 2)]) {
		const { text } = await callTool(world, next, "session_query", { question: "staging port", sessionPath });
		expect(text).toMatch(sessionPath === file ? /in 1 session[\s\S]*48213/ : /in 2 sessions[\s\S]*48213/);
		expect(text).not.toContain("does not exist");
	}
	const visited = [];
	for (const flag of ["--back", "--next", "--back", "--back"]) {
		await next.prompt(`/handoff ${flag}`);
		visited.push((await next.state()).sessionFile);
	}
	expect(visited).toEqual([second, third, second, first]);
	await next.prompt("/handoff --status");
	expect(next.notices().at(-1)).toMatch(/you are here\n└ second\n {2}└ third/);
	expect(next.notices().join("\n")).not.toMatch(/never sent|gone/);
	await next.prompt(`/handoff-import ${third}`);
	expect((await next.say("Go on.")).conversation).toContain("Work of the second.");
});

test("a session is found by its id in another project's folder or under another name, and no other is taken for it", async () => {
	const world = await scratch();
	vi.stubEnv("PI_CODING_AGENT_DIR", world.home);
	const name = "2025-01-01T00-00-00-000Z_one.jsonl";
	const one = world.write(`agent/sessions/--moved--/${name}`, `\uFEFF${sessionText([], { id: "one" })}`);
	const two = world.write("sessions/renamed.jsonl", sessionText([], { id: "two" }));
	const holder = join(dirname(two), "holder.jsonl");
	expect(locate({ path: `C:\\pi\\--project--\\${name}` }, holder)).toBe(one);
	expect(locate({ id: "two", path: "/gone/two.jsonl" }, holder)).toBe(two);
	expect(locate({ id: "three", path: "/gone/renamed.jsonl" }, holder)).toBe("/gone/renamed.jsonl");
});
