/** Importing a side task that has not answered yet. */
import { expect, test } from "vitest";
import { gate, started } from "./support/fixtures.ts";
import { startRpc } from "./support/pi.ts";

const TAKEN = "other agents have taken";

async function sideTaskAtWork() {
	const { pi, world } = await started();
	const [notice] = await pi.told("/handoff --stay WRITE-THE-DOCS");
	const path = notice.match(/pi --session (\S+)$/)[1];
	const side = await startRpc(world, ["--session", path]);
	const run = gate(world, ({ last }) => last.includes("# WRITE-THE-DOCS"));
	await side.prompt(side.editorTexts()[0]);
	await run.reached();
	return { pi, side, run, path };
}

test("one that is still at work stays taken, and its answer is announced", async () => {
	const { pi, run, path } = await sideTaskAtWork();
	expect(await pi.told(`/handoff-import ${path}`)).toEqual([]);
	expect((await pi.hop("/handoff --writer none")).conversation).toContain(TAKEN);
	run.release({ text: "SIDE-RESULT" });
	await pi.notice(/has answered/);
	await pi.prompt(`/handoff-import ${path}`);
	expect((await pi.say("Use it.")).conversation).toContain("SIDE-RESULT");
});

test("one that was given up is no longer taken", async () => {
	const { pi, side, path } = await sideTaskAtWork();
	await side.kill();
	await pi.prompt(`/handoff-import ${path}`);
	expect((await pi.hop("/handoff --writer none")).conversation).not.toContain(TAKEN);
});
