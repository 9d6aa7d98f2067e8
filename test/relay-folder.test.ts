/** One relay to a folder, and finding it again. */
import { globSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { relayAgent } from "./support/agents.ts";
import { choose, gate, open } from "./support/fixtures.ts";
import { runPrint, startRpc } from "./support/pi.ts";

const MENTION = /folder has a relay that no pi is running.*--resume/;

/** A relay whose third session has begun its first request. */
async function running() {
	const opened = await open({ script: relayAgent(4) });
	const third = gate(opened.world, ({ last }) => last.includes("Leg 2 is done"));
	await opened.pi.prompt("/handoff-relay Work through PLAN.md.");
	await third.reached();
	return { ...opened, latest: (await opened.pi.state()).sessionFile };
}

test("a second relay is refused with the owner's process id, also in the owner's own session", async () => {
	const { pi, world, requests, latest } = await running();
	const before = requests.length;
	const second = await startRpc(world);
	expect(second.notices()).toEqual([]);
	for (const input of ["Something else.", "--resume", "--off", "--status"]) {
		expect(await second.told(`/handoff-relay ${input}`)).toEqual([expect.stringContaining(`process ${pi.pid}`)]);
	}
	expect(requests).toHaveLength(before);
	world.provider.script = () => undefined;
	const twin = await startRpc(world, ["--session", latest]);
	await twin.say("Hello.");
	expect(twin.notices()).toEqual([expect.stringContaining(`process ${pi.pid}`)]);
});

test("of two that start at the same moment, one runs", async () => {
	const { pi, world } = await open();
	const all = [pi, await startRpc(world)];
	const told = await Promise.all(all.map((each) => each.told("/handoff-relay Work.")));
	expect(told.map(([first]) => first.startsWith("Relay on")).sort()).toEqual([false, true]);
});

test.each(["SIGKILL", "SIGTERM"])("after %s it is mentioned once, and resumes from any session", async (signal) => {
	const { pi, world, requests } = await running();
	await pi.kill(signal);
	expect((await startRpc(world)).notices()).toEqual([expect.stringMatching(MENTION)]);
	const later = await startRpc(world);
	expect(later.notices()).toEqual([]);
	const before = requests.length;
	await later.prompt("/handoff-relay --resume --max-steps 20");
	await later.notice(/stopped without handing off \(3 of 20/);
	expect(requests[before].conversation).toMatch(/Work through PLAN\.md[\s\S]*interrupted.*ran in the background/);
});

test("--off discards an interrupted relay, and a dead owner blocks no new one", async () => {
	const { pi, world, latest } = await running();
	await pi.kill();
	const later = await startRpc(world);
	expect(await later.told("/handoff-relay --off")).toEqual([expect.stringContaining("discarded")]);
	expect(await later.told("/handoff-relay --resume")).toEqual([expect.stringContaining("no relay to resume")]);
	const old = await startRpc(world, ["--session", latest]);
	expect([old.notices(), await old.told("/handoff-relay --status")]).toEqual([
		[],
		[expect.stringContaining("turned off")],
	]);
	expect((await later.told("/handoff-relay Something else."))[0]).toMatch(/^Relay on/);
});

test("a relay that reached its limit frees the folder, and is found again", async () => {
	const { pi, world } = await open({ script: relayAgent(9) });
	await pi.prompt("/handoff-relay Work. --max-steps 1");
	await pi.notice(/step limit reached \(1 of 1/);
	await pi.idle();
	const second = await startRpc(world);
	expect(second.notices()).toEqual([expect.stringMatching(MENTION)]);
	expect((await second.told("/handoff-relay Something else."))[0]).toMatch(/^Relay on/);
});

test("a limit at the end of the task holds, and --pick chooses the next hop's model", async () => {
	const { pi, requests } = await open({ script: relayAgent(2), answer: choose(/far|^low$/) });
	await pi.prompt("/handoff-relay fix the tests --max-cost 1 --pick");
	await pi.notice(/stopped without handing off \(1 of 10 handoffs, \S+ of \$1\.00/);
	expect([requests[0].last, requests.map(({ body }) => body.model)]).toEqual([
		"fix the tests",
		["main", "main", "far", "far"],
	]);
});

test("a relay that stops on a 401 says so", async () => {
	const { pi } = await open({ script: () => ({ status: 401, message: "invalid x-api-key" }) });
	await pi.say("/handoff-relay Work.");
	expect(pi.notices().slice(1)).toEqual([expect.stringMatching(/run failed.*invalid x-api-key[\s\S]*--resume/)]);
});

test("a side session takes no part in the relay, and the relay stays in its folder", async () => {
	const { pi, world } = await open();
	await pi.say("/handoff-relay Work.");
	const [notice] = await pi.told("/handoff --stay aside");
	const side = await startRpc(world, ["--session", notice.split(" ").at(-1)]);
	expect((await side.say(side.editorTexts()[0])).text).not.toContain("A relay is on");
	expect(await pi.told("/handoff-relay --status")).toEqual([expect.stringMatching(/^Relay on: 0 of 10/)]);
	expect(await pi.told("/handoff --cwd .. go on")).toEqual([expect.stringContaining("stays in its folder")]);
});

test.each(["SIGKILL", "SIGTERM"])("a relay that finished before %s is not called interrupted", async (signal) => {
	const { pi, world, requests } = await open({ script: relayAgent(2) });
	await pi.prompt("/handoff-relay Work.");
	await pi.notice(/stopped without handing off/);
	await pi.idle();
	await pi.kill(signal);
	const later = await startRpc(world);
	// Only a pi that shuts down can note that its relay had finished.
	expect(later.notices()).toEqual(signal === "SIGKILL" ? [expect.not.stringContaining("interrupted")] : []);
	expect(await later.told("/handoff-relay --status")).toEqual([expect.stringMatching(/^No relay is running/)]);
	await later.prompt("/handoff-relay --resume");
	await later.notice(/stopped without handing off/);
	expect(requests.at(-1).conversation).toContain("what is left of the relay's task");
	expect(requests.at(-1).conversation).not.toContain("interrupted");
});

test("a relay that finished under pi -p is not mentioned, but one that was cut off in a later run is", async () => {
	const { pi, world } = await open({ script: relayAgent(2) });
	await runPrint(world, ["/handoff-relay Work."]);
	expect((await startRpc(world)).notices()).toEqual([]);
	await pi.say("/handoff-relay Work again.");
	const next = gate(world, () => true);
	await pi.prompt("One more thing.");
	await next.reached();
	await pi.kill("SIGTERM");
	expect((await startRpc(world)).notices()).toEqual([expect.stringMatching(MENTION)]);
});

test("another process with the dead owner's id blocks nothing", async () => {
	const { pi, world } = await running();
	await pi.kill();
	const [path] = globSync(`${world.home}/handoff-relays/*.json`);
	writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), pid: process.pid }));
	expect((await (await startRpc(world)).told("/handoff-relay Something else."))[0]).toMatch(/^Relay on/);
});
