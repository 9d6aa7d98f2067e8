/** What `--out` may replace, and Markdown on its way back in. */
import { appendFileSync, chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { bash } from "./support/agents.ts";
import { act, gate, open, started } from "./support/fixtures.ts";
import { generateSession } from "./support/generate.ts";
import { runPrint, startRpc } from "./support/pi.ts";
import { reply, user, writeSession } from "./support/sessions.ts";

async function withExport(options) {
	const opened = await started(options);
	await opened.pi.prompt("/handoff --out HANDOFF.md first");
	const path = join(opened.world.project, "HANDOFF.md");
	return { ...opened, path, read: () => readFileSync(path, "utf8") };
}

test("an edited export is replaced only if the user says so, before any money is spent", async () => {
	const answers = [undefined, "Keep it", "Replace it"];
	const { pi, world, requests, path, read, parent } = await withExport({ answer: () => answers.shift() });
	appendFileSync(path, "MY-OWN\n");
	const before = [read(), requests.length];
	const printed = await runPrint(world, ["/handoff --out HANDOFF.md second"], ["--session", parent.sessionFile]);
	expect([printed.code, printed.stderr]).toEqual([1, expect.stringMatching(/HANDOFF\.md was edited/)]);
	for (const _ of ["dismissed", "kept"]) {
		expect(await pi.told("/handoff --out HANDOFF.md second")).toEqual([expect.stringContaining("left as it is")]);
	}
	expect([read(), requests.length]).toEqual(before);
	await pi.prompt("/handoff --out HANDOFF.md second");
	expect(read()).toMatch(/^# second/);
});

test("another pi replaces an export whose line endings alone have changed, unless it is read-only", async () => {
	const { pi, world, path, read, parent } = await withExport();
	writeFileSync(path, `\uFEFF${read().replaceAll("\n", "\r\n")}`);
	await runPrint(world, ["/handoff --out HANDOFF.md second"], ["--session", parent.sessionFile]);
	chmodSync(path, 0o444);
	expect(await pi.told("/handoff --out HANDOFF.md third")).toEqual([expect.stringContaining("is read-only")]);
	expect(read()).toMatch(/^# second/);
});

test("an edit that is made after the user agreed is kept", async () => {
	const { pi, world, path, read } = await withExport({ answer: () => "Replace it" });
	appendFileSync(path, "MY-OWN\n");
	const writer = gate(world);
	const told = pi.told("/handoff --out HANDOFF.md second");
	await writer.reached();
	appendFileSync(path, "LATER\n");
	writer.release();
	const [, spare] = (await told)[0].match(/has just changed[\s\S]*The brief is in (\S+) instead/);
	expect([read(), readFileSync(spare, "utf8")]).toEqual([
		expect.stringMatching(/LATER\n$/),
		expect.stringMatching(/^# second/),
	]);
	rmSync(dirname(spare), { recursive: true });
});

test("Markdown that fits the window is refused once it does not fit beside the context", async () => {
	const { pi, world, requests } = await open({ items: generateSession(100_000) });
	world.write("project/spec.md", "word ".repeat(40_000));
	world.write("project/latin.md", Buffer.from("Résumé", "latin1"));
	await pi.say("Go on.");
	expect(await pi.told("/handoff-import spec.md")).toEqual([]);
	expect(await pi.told("/handoff-import spec.md")).toEqual([
		expect.stringMatching(/spec\.md has 50k tokens.*this session has room for \d+k more/),
	]);
	expect(await pi.told("/handoff-import latin.md")).toEqual([expect.stringMatching(/latin\.md is not UTF-8/)]);
	await pi.say("And now?");
	expect(requests).toHaveLength(2);
});

test("an export starts with its goal, holds no session path or markup, and imports, as does one of 0.2.0", async () => {
	const { pi, world, parent } = await started();
	await pi.hop();
	await pi.prompt(`/handoff-import ${writeSession(world, "other", [user("OTHER-WORK"), reply("Found it.")])}`);
	const stranger = `${world.sessions}/2027-01-05T18-47-51-968Z_01a2e72d-db9a-71b2-a5fe-0527017f498b.jsonl`;
	await act(world, pi, "Count them.", [bash(`wc -l ${parent.sessionFile} "${stranger}" data.jsonl`)]);
	await pi.prompt("/handoff --out HANDOFF.md finish the parser");
	const text = readFileSync(join(world.project, "HANDOFF.md"), "utf8");
	expect(text).toMatch(/^# finish the parser[\s\S]*OTHER-WORK[\s\S]*data\.jsonl/);
	expect(text).not.toContain(world.sessions);
	expect(text).not.toMatch(/<[!/]|session_query/);

	world.write("project/old.md", "<!-- pi-handoff brief, format 1 -->\n# OLD-GOAL\n\n# Notes\nOLD-NOTES\n");
	const reader = await startRpc(world);
	for (const name of ["HANDOFF.md", "old.md"]) await reader.prompt(`/handoff-import ${name}`);
	const { conversation } = await reader.say("What is left?");
	expect(conversation).toMatch(/finish the parser[\s\S]*Start on the parser[\s\S]*OLD-GOAL[\s\S]*OLD-NOTES/);
});
