/** Commands as people type them: flags without dashes, and paths that were completed, quoted or dragged in. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { started } from "./support/fixtures.ts";
import { reply, user, writeSession } from "./support/sessions.ts";
import { entriesOf } from "./support/world.ts";

test("a flag without its dashes calls no model: it is done, or the user is told what to type", async () => {
	const { pi, requests } = await started();
	const cases = {
		"/handoff status": /warnPercent/,
		"/handoff Status": /warnPercent/,
		"/handoff —status": /warnPercent/,
		"/handoff back": /parent/,
		"/handoff help": /^\/handoff \[flags\]/,
		"/handoff -h": /^\/handoff \[flags\]/,
		"/handoff -s": /Unknown flag --s/,
		"/handoff go": /as in --go\./,
		"/handoff resume go": /as in --resume\./,
		"/handoff model": /as in --model MODEL\./,
		"/handoff writer none fix the lexer": /as in --writer none\./,
		"/handoff out HANDOFF.md": /as in --out HANDOFF\.md\./,
		"/handoff-relay off": /No relay is running/,
		"/handoff-relay resume": /as in --resume\./,
		"/handoff-relay max-cost 2 fix it": /as in --max-cost 2\./,
		"/handoff-import clean": /as in --clean\./,
		"/handoff-import help": /^\/handoff-import \[/,
	};
	for (const [typed, message] of Object.entries(cases)) {
		expect(await pi.told(typed), typed).toEqual([expect.stringMatching(message)]);
	}
	expect(requests).toHaveLength(1);
});

test("a goal may start with a flag's name", async () => {
	const { pi } = await started();
	for (const goal of ["status page for the API", "template engine", "help me with the lexer", "-- status"]) {
		const { last } = await pi.hop(`/handoff ${goal}`);
		expect(last).toContain(`# ${goal.replace("-- ", "")}\n`);
	}
});

test("--out and --cwd find the path that was meant", async () => {
	const { pi, world } = await started();
	for (const folder of ["My Notes", "@types"]) world.write(`project/${folder}/keep`, "");
	const cases = {
		"@a.md": "a.md",
		'@"My Notes/b (1).md"': "My Notes/b (1).md",
		"My\\ Notes/c\\ \\&\\ d.md": "My Notes/c & d.md",
		"@types/e.md": "@types/e.md",
		"@@types/f.md": "@types/f.md",
		"@~/project/g.md": "g.md",
		[pathToFileURL(join(world.project, "My Notes/h.md"))]: "My Notes/h.md",
	};
	for (const [typed, path] of Object.entries(cases)) {
		await pi.prompt(`/handoff --writer none --out ${typed} go on`);
		expect(existsSync(join(world.project, path)), typed).toBe(true);
	}
	await pi.draft('/handoff --writer none go on --cwd @"My Notes/"');
	expect(entriesOf((await pi.state()).sessionFile)[0].cwd).toBe(join(world.project, "My Notes"));
});

test("/handoff-import finds the path that was meant, and keeps the focus", async () => {
	const { pi, world } = await started();
	const path = world.write("project/My Notes/bob's plan.md", "THE-PLAN");
	const session = writeSession(world, "old work", [user("OLD-WORK"), reply("Done.")]);
	const cases = [
		[`@"My Notes/bob's plan.md"`, path],
		["My\\ Notes/bob\\'s\\ plan.md", path],
		[`'${path.replace("'", "'\\''")}'`, path],
		[session.replace(" ", "\\ "), session],
		[pathToFileURL(session), session],
	];
	for (const [at, [typed, meant]] of cases.entries()) {
		await pi.call({ type: "new_session" });
		await pi.prompt(`/handoff-import ${typed} part ${at}`);
		const { conversation } = await pi.say("Go on.");
		expect([conversation.includes(meant), conversation.includes(`focus: part ${at}`)], typed).toEqual([true, true]);
	}
});
