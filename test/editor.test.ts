/** In an editor, through the real pi-acp. */
import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { count, scratch, started } from "./support/fixtures.ts";
import { PACKAGE, until } from "./support/world.ts";

async function startEditor() {
	const world = await scratch();
	const command = world.command([]).map((word) => `'${word}'`);
	const PI_ACP_PI_COMMAND = world.write("pi", `#!/bin/sh\nexec ${command.join(" ")} "$@"\n`, 0o755);
	const child = spawn(process.execPath, [join(PACKAGE, "node_modules/pi-acp/dist/index.js")], {
		cwd: world.project,
		env: { ...world.env, PI_ACP_PI_COMMAND, npm_config_offline: "true" },
		detached: true,
	});
	world.stops.push(() => process.kill(-child.pid, "SIGKILL"));
	const received = [];
	createInterface(child.stdout).on("line", (line) => received.push(JSON.parse(line)));
	let lastId = 0;
	async function call(method, params) {
		const id = ++lastId;
		child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
		const reply = () => received.find((each) => each.id === id && !each.method);
		return (await until(reply, `the reply to ${JSON.stringify(params)}`)).result;
	}
	await call("initialize", { protocolVersion: 1, clientCapabilities: {} });
	const { sessionId } = await call("session/new", { cwd: world.project, mcpServers: [] });
	const say = (text) => call("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
	const shown = () => received.map(({ params }) => params?.update?.content?.text ?? "").join("");
	await say("Start on the parser.");
	return { world, say, shown };
}

test("a handoff stays in the thread's session, shows its draft, and sends it with the next message", async () => {
	const { world, say, shown } = await startEditor();
	await say("/handoff THE-GOAL");
	await until(() => /THE-GOAL[\s\S]*goes with your next message/.test(shown()));
	await say("ok, go");
	// The empty run that ends a small session's handoff may be taken for the end of this turn.
	const { text } = await until(() => world.requests[2]);
	expect(["THE-GOAL", "SCRIPTED-NOTES", "ok, go"].map((part) => count(text, part))).toEqual([1, 1, 1]);
	expect(world.sessionFiles()).toHaveLength(1);
});

test("no command leaves the editor waiting, or calls a model to end its turn", async () => {
	const { world, say, shown } = await startEditor();
	const commands = [
		"/handoff --status",
		"/handoff --nonsense",
		"/handoff-relay --status",
		`/handoff-import ${world.write("spec.md", "THE-SPEC")}`,
		"/handoff --writer none --out brief.md",
		"/handoff --writer none",
		"/handoff --resume",
	];
	for (const command of commands) expect(await say(command)).toEqual({ stopReason: "end_turn" });
	expect(world.requests).toHaveLength(1);
	expect(shown()).toContain("destination here");
	await say("/handoff --resume --go");
	expect(count(world.requests[1].text, "THE-SPEC")).toBe(1);
	await say("/handoff --new --writer none");
	await until(() => count(shown(), "goes with your next message") === 3);
	await say("/handoff --back");
});

test("any RPC client's first message gets the draft that it lacks, once", async () => {
	const { pi } = await started();
	await pi.draft("/handoff THE-GOAL");
	expect((await pi.say("ok, go")).last).toMatch(/# THE-GOAL[\s\S]*SCRIPTED-NOTES[\s\S]*ok, go$/);
	expect(count((await pi.say("More.")).text, "SCRIPTED-NOTES")).toBe(1);
});
