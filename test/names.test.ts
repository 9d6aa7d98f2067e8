/** Successors' names say what the work is, and differ. */
import { expect, test } from "vitest";
import { KEY, open, started } from "./support/fixtures.ts";
import { reply, user } from "./support/sessions.ts";

async function nameAfter(pi, command) {
	await pi.hop(command);
	return (await pi.state()).sessionName;
}

test("with no goal, the name is the first request and the next step of the notes", async () => {
	const steps = ["Add `parseDate` to **the lexer**.", "Write its tests."];
	const script = ({ isWriter }) =>
		isWriter ? { text: `## Done\n1. Read it.\n\n## Next Steps\n1. ${steps.shift()}\n2. Commit.` } : undefined;
	const { pi } = await started({ script });
	expect([await nameAfter(pi, "/handoff"), await nameAfter(pi, "/handoff")]).toEqual([
		"Start on the parser: Add parseDate to the lexer",
		"Start on the parser: Write its tests",
	]);
});

test("with no notes either, it is the first request, masked", async () => {
	const { pi } = await open({ items: [user(`Deploy\nwith ${KEY}`), reply("Done.")] });
	expect(await nameAfter(pi, "/handoff --writer none")).toMatch(/^Deploy with (?!.*Zx9Qw)/);
});

test("two branches of one chain never share a name", async () => {
	const { pi, parent } = await started();
	const names = [];
	for (const goals of [["lexer", "tests", "tests"], ["parser", "tests"], ["tests"]]) {
		await pi.call({ type: "switch_session", sessionPath: parent.sessionFile });
		for (const goal of goals) names.push(await nameAfter(pi, `/handoff --writer none ${goal}`));
	}
	expect(names).toEqual(["lexer", "tests", "tests (2)", "parser", "tests (3)", "tests (4)"]);
	expect((await pi.told("/handoff --status"))[0]).toContain("Start on the parser.\n├ lexer\n├ parser\n└ tests (4)");
});
