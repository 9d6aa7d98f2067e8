import { globSync, renameSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { choose, gate, started } from "./support/fixtures.ts";
import { startRpc } from "./support/pi.ts";

test("--back and --next walk the lineage, and --next asks when there are two successors", async () => {
	const { pi, parent } = await started({ answer: choose(/first/) });
	const where = async (command) => (await pi.prompt(command)) && (await pi.state()).sessionName;
	await pi.hop("/handoff first");
	await pi.prompt("/handoff --back");
	expect((await pi.state()).sessionFile).toBe(parent.sessionFile);
	expect(await where("/handoff --next")).toBe("first");
	await pi.prompt("/handoff --back");
	await pi.hop("/handoff second");
	await pi.prompt("/handoff --back");
	expect(await where("/handoff --next")).toBe("first");
	expect(pi.dialogs().map(({ options }) => options)).toEqual([["2. second", "1. first"]]);
	expect(pi.notices().join()).not.toContain("never sent");
});

test("--status shows usage, lineage and settings, and --back names a deleted parent", async () => {
	const { pi, parent } = await started({ settings: { handoff: { warnPercent: 55 } } });
	await pi.hop();
	const [status] = await pi.told("/handoff --status");
	expect(status).toMatch(/Context: [\d.]+k of 200k tokens[\s\S]*warnPercent 55/);
	expect(status).toContain(`Parent: ${parent.sessionFile}`);
	rmSync(parent.sessionFile);
	expect(await pi.told("/handoff --back")).toEqual([
		expect.stringMatching(/does not exist; it may have been moved or deleted/),
	]);
});

test("--status draws the chain by name, with this session marked", async () => {
	const { pi } = await started();
	await pi.call({ type: "set_session_name", name: "Billing" });
	await pi.prompt("/handoff --stay docs");
	await pi.hop("/handoff lexer");
	await pi.hop("/handoff parser");
	await pi.call({ type: "set_session_name", name: "Renamed" });
	await pi.prompt("/handoff --back");
	expect((await pi.told("/handoff --status"))[0]).toContain(
		[
			"Billing",
			"├ Billing: docs (side session, draft not sent)",
			"└ Billing: lexer  ← you are here",
			"  └ Renamed",
		].join("\n"),
	);
});

test.each([true, false])("--back during a run asks first, and %s is obeyed", async (answer) => {
	const { pi, world, parent } = await started({ answer: () => answer });
	await pi.hop();
	const run = gate(world, () => true);
	await pi.prompt("Keep working.");
	await run.reached();
	await pi.prompt("/handoff --back");
	const { sessionId, isStreaming } = await pi.state();
	expect([pi.dialogs()[0].method, sessionId === parent.sessionId, isStreaming]).toEqual(["confirm", answer, !answer]);
});

test.runIf(process.platform === "linux")("another process with a killed pi's id does not block --back", async () => {
	const { pi, world, parent } = await started();
	await pi.hop();
	const other = await startRpc(world, ["--session", parent.sessionFile]);
	await other.state();
	await other.kill();
	const [mark] = globSync(`${world.home}/handoff-open/${other.pid}.*`);
	renameSync(mark, mark.replace(`/${other.pid}.`, `/${process.pid}.`));
	await pi.prompt("/handoff --back");
	expect((await pi.state()).sessionId).toBe(parent.sessionId);
});
