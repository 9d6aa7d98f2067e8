import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { choose, started } from "./support/fixtures.ts";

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
