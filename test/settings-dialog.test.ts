/** `/handoff --settings` over RPC, where it is a series of plain dialogs. */
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "./support/fixtures.ts";
import { callTool, startRpc } from "./support/pi.ts";

/** Each step answers one dialog: a pattern picks an option, a text is typed, and a function runs first. */
async function withDialog(options, args = []) {
	const world = await scratch(options);
	const steps = [];
	const pi = await startRpc(world, args, (dialog) => {
		while (typeof steps[0] === "function") steps.shift()();
		const step = steps.shift();
		return step instanceof RegExp ? dialog.options.find((option) => step.test(option)) : step;
	});
	const userFile = join(world.home, "settings.json");
	const edit = (...more) => steps.push(...more) && pi.told("/handoff --settings");
	return { world, pi, edit, userFile, read: (path = userFile) => readFileSync(path, "utf8") };
}

test("changes are a draft until saved", async () => {
	const { pi, edit, read } = await withDialog();
	const before = read();
	expect(await edit(/^Hint/, "55")).toEqual(["The changes were not saved."]);
	expect(pi.dialogs().at(-1).options).toContain("Hint from %: 55 *");
	expect([read(), await pi.told("/handoff --status")]).toEqual([before, [expect.stringContaining("warnPercent 70")]]);
});

test("saving changes only our key, keeps what another pi wrote meanwhile, and takes effect in both extensions", async () => {
	const { world, pi, edit, read } = await withDialog({ settings: { handoff: { autoPercent: 80 } } });
	const original = JSON.parse(read());
	const meanwhile = { ...original, theme: "light", handoff: { autoPercent: 80, offerSeconds: 9 } };
	const otherPi = () => world.write("agent/settings.json", `\uFEFF${JSON.stringify(meanwhile, null, "\t")}`);
	await edit(/^Notes template/, /^brief/, /^Query model/, /far/, /^Hand off from/, "", otherPi, /^Save for me/);
	const handoff = { offerSeconds: 9, template: "brief", queryModel: "second/far" };
	expect(read()).toBe(`${JSON.stringify({ ...meanwhile, handoff }, null, "\t")}\n`);
	expect(await pi.told("/handoff --status")).toEqual([expect.stringMatching(/autoPercent off.*template brief/)]);
	await pi.say("The port is 48213.");
	const { inner } = await callTool(world, pi, "session_query", {
		question: "Port?",
		sessionPath: (await pi.state()).sessionFile,
	});
	expect(inner.map(({ body }) => body.model)).toEqual(["far"]);
});

test("a bad value is refused as it is entered, and one that was there before blocks no other change", async () => {
	const { pi, edit, read } = await withDialog({ settings: { handoff: { writer: "gone/model" } } });
	const bad = [/^Offer/, "soon", /^Carried/, '{"mode":"some"}'];
	await edit(...bad, /^Offer/, "5", /^Carried/, '{"mode":"all"}', /^Save for me/);
	expect(pi.dialogs()[2].title).toMatch(/Offer countdown must be a number.*"soon"/);
	expect(pi.dialogs()[4].title).toContain("Carried state must be");
	expect(JSON.parse(read()).handoff).toEqual({ writer: "gone/model", offerSeconds: 5, carry: { mode: "all" } });
});

test("a project chooses its own template, which is not saved for all projects", async () => {
	const { world, pi, edit, read } = await withDialog({}, ["--approve"]);
	world.write("project/.pi/handoff/ours.md", "OUR-TEMPLATE");
	const before = read();
	await edit(/^Notes template/, /^ours/, /^Save for me/, /^Save for this project/);
	expect(pi.dialogs().at(-1).title).toContain('Only this project has "ours"');
	expect([read(), JSON.parse(read(join(world.project, ".pi/settings.json")))]).toEqual([
		before,
		{ handoff: { template: "ours" } },
	]);
	await pi.say("Hello.");
	await pi.draft("/handoff go on");
	expect(world.requests.at(-1).last).toContain("OUR-TEMPLATE");
});

test("saving for a project does not make it a trusted one", async () => {
	const { world, pi, edit } = await withDialog();
	world.write("project/.pi/handoff/default.md", "PLANTED");
	expect((await edit(/^Hint/, "55", /^Save for this project/)).at(-1)).toMatch(/only if you trust this project/);
	await pi.say("Hello.");
	await pi.hop();
	await pi.hop();
	expect(world.requests.some(({ text }) => text.includes("PLANTED"))).toBe(false);
});

test("a file that cannot be parsed is never replaced, and an untrusted project gets none", async () => {
	const { world, pi, edit, read } = await withDialog({}, ["--no-approve"]);
	const broken = '{ "theme": "light",, }';
	await edit(/^Hint/, "55", () => world.write("agent/settings.json", broken), /^Save for me/, /^Save for this project/);
	const [unparsed, untrusted] = pi.dialogs().slice(-2);
	expect([unparsed.title, untrusted.title]).toEqual([
		expect.stringContaining("left as it is"),
		expect.stringContaining("not trusted"),
	]);
	expect([read(), existsSync(join(world.project, ".pi"))]).toEqual([broken, false]);
});

test("a file that is read-only or not UTF-8 is left as it is, and the draft can be saved elsewhere", async () => {
	const { world, pi, edit, read, userFile } = await withDialog({}, ["--approve"]);
	const before = read();
	chmodSync(userFile, 0o444);
	const latin = Buffer.from('{ "name": "café" }', "latin1");
	const projectFile = world.write("project/.pi/settings.json", latin);
	const mend = () => world.write("project/.pi/settings.json", "{}");
	await edit(/^Hint/, "55", /^Save for me/, /^Save for this project/, mend, /^Save for this project/);
	expect(
		pi
			.dialogs()
			.slice(-2)
			.map(({ title }) => title),
	).toEqual([
		expect.stringContaining(`${userFile} is read-only`),
		expect.stringContaining(`${projectFile} is not UTF-8`),
	]);
	expect([read(), JSON.parse(read(projectFile))]).toEqual([before, { handoff: { warnPercent: 55 } }]);
});
