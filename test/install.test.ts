/** The package as users get it: installed by pi, outside this checkout. */
import { execFile } from "node:child_process";
import { once } from "node:events";
import { cpSync, createReadStream } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { scratch } from "./support/fixtures.ts";
import { callTool, startRpc } from "./support/pi.ts";
import { hasProgram } from "./support/tui.ts";
import { PACKAGE } from "./support/world.ts";

const run = async (cwd, command, args, env = process.env) =>
	(await promisify(execFile)(command, args, { cwd, env })).stdout;

async function installAndUse(world, source) {
	const [node, cli] = world.cli;
	await run(world.project, node, [cli, "install", source], { ...process.env, PI_CODING_AGENT_DIR: world.home });
	const pi = await startRpc(world);
	await pi.say("The staging port is 48213.");
	expect((await pi.hop()).text).toMatch(/If you lack a detail of the earlier work[\s\S]*SCRIPTED-NOTES/);
	expect((await callTool(world, pi, "session_query", { question: "port", mode: "search" })).text).toContain("48213");
	expect(pi.errors()).toEqual([]);
}

test("from npm pack, which holds only what users need", async () => {
	const world = await scratch({ packages: [] });
	const [{ filename, files }] = JSON.parse(
		await run(PACKAGE, "npm", ["pack", "--json", "--pack-destination", world.root]),
	);
	const needed = /^(extensions\/|skills\/|docs\/[\w-]+\.md$|(README|CHANGELOG)\.md$|LICENSE$|package\.json$)/;
	expect(files.map(({ path }) => path).filter((path) => !needed.test(path))).toEqual([]);
	await installAndUse(world, `npm:pi-handoff@file:${join(world.root, filename)}`);
});

test.skipIf(!hasProgram("git"))("from a git URL", async ({ onTestFinished }) => {
	const world = await scratch({ packages: [] });
	const repository = join(world.root, "repository");
	for (const name of ["extensions", "skills", "package.json", "package-lock.json"]) {
		cpSync(join(PACKAGE, name), join(repository, name), { recursive: true });
	}
	const publish =
		"git init -q && git add . && git -c user.name=Test -c user.email=test@example.com commit -qm Publish && git update-server-info";
	await run(repository, "sh", ["-c", publish]);
	const server = createServer(({ url }, response) => {
		const path = new URL(url, "http://127.0.0.1").pathname.replace(/^\/owner\/pi-handoff(\.git)?/, "");
		const file = createReadStream(join(repository, ".git", path));
		file.on("error", () => response.writeHead(404).end()).pipe(response);
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	onTestFinished(() => server.close());
	await installAndUse(world, `http://127.0.0.1:${server.address().port}/owner/pi-handoff.git`);
});
