import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { open } from "./support/fixtures.ts";
import { run, section } from "./support/records.ts";
import { reply, tool, user } from "./support/sessions.ts";
import { hasProgram } from "./support/tui.ts";

const SETUP = `
c() { git add -A; git commit -qm "$1"; }
git config --global user.name Test; git config --global user.email test@example.com
git init -qb trunk; echo a > a; GIT_COMMITTER_DATE=2020-01-01T00:00:00Z c one
diverge() { git checkout -qb side; echo s > $1; c side; git checkout -q trunk; echo t > $1; c trunk; }`;

const HAS_REFTABLE = /migrate/.test(spawnSync("git", ["refs", "-h"]).output?.join(""));

/** The record's git section after `script` has run in a repository with one old commit. */
async function gitAfter(script, items = []) {
	const { pi, world } = await open({ items: [user("Go."), ...items, reply("Done.")] });
	execFileSync("bash", ["-c", `${SETUP}\n${script}\ntrue`], { cwd: world.project, env: world.env, stdio: "pipe" });
	const { conversation } = await pi.hop("/handoff --writer none");
	return { text: section(conversation, "Git"), world };
}

describe.skipIf(!hasProgram("git"))("the git state", () => {
	test.each([
		["a clean tree", "", /project\] branch trunk; nothing uncommitted; HEAD \w+ one\n$/],
		["a paused rebase", "diverge a; git rebase side", /rebase in progress; 1 in conflict/],
		["a paused cherry-pick", "diverge a; git cherry-pick side", /cherry-pick in progress/],
		[
			"a conflict in a long status",
			"diverge z; git merge side; touch f{1..900}; git add f*",
			/merge in[\s\S]*AA z[\s\S]*more left/,
		],
		["a stash", "echo b > a; git stash push -qm parked", /\[stashed\] \d{4}-.*parked/],
		["hidden untracked files", "git config status.showUntrackedFiles no; mkdir d; touch d/new", /\?\? d\/new/],
		["a new folder of many files", "mkdir venv; touch venv/{1..200} z", /\?\? venv\/\n\t\?\? z/],
		[
			"changes behind a filter",
			"git config filter.x.clean false; echo '* filter=x' >.gitattributes; echo longer > a",
			/ M a/,
		],
		["a filter with an odd name", "git config filter.x=y.clean false; echo b > a", /branch trunk[\s\S]* M a/],
		[
			"a series of picks after a commit",
			"diverge a; git cherry-pick side trunk; c mended",
			/series of picks or reverts in progress/,
		],
		["a script's committed files", "touch made.sql; c two", /began\] \w+ two\n.*commits\] made\.sql/],
	])("shows %s", async (_name, script, expected) => {
		expect((await gitAfter(script)).text).toMatch(expected);
	});

	test("a file that was only touched under a filter is not called changed", async () => {
		const script = `git config filter.x.clean 'sed s/^/stored/'; echo '*.bin filter=x' >.gitattributes
			for name in 'only touched' grown edited; do echo 1 > "$name.bin"; done; touch -d 2021-01-01 *.bin; c two
			touch *.bin; echo 22 > grown.bin; echo 2 > edited.bin; echo b > a`;
		const { text } = await gitAfter(script, [tool("write", { path: "edited.bin" })]);
		expect(text).toMatch(/ M a\s+M edited\.bin\s+M grown\.bin\s+\(not compared: 1 touched file/);
	});

	test.skipIf(!HAS_REFTABLE).each(["cherry-pick side", "revert --no-edit HEAD~"])(
		"shows a paused %s in a reftable repository",
		async (command) => {
			const { text } = await gitAfter(`git refs migrate --ref-format=reftable || exit; diverge a; git ${command}`);
			expect(text).toContain(`${command.split(" ")[0]} in progress`);
		},
	);

	test("names another checkout that has work in it, and not one that was only looked at", async () => {
		const script = "git worktree add -qb fix ../second; echo b > ../second/a; git worktree add -qb idle ../third";
		const { text } = await gitAfter(script, [run("cd ../second && sed -i s/a/b/ a"), run("git -C ../third log")]);
		expect(text).toMatch(/second\] branch fix[\s\S]* M a/);
		expect(text).not.toContain("third");
	});

	test.each([
		[
			"a clean filter",
			"git config filter.x.clean ../spy; git config filter.x.required true; echo '* filter=x' >.gitattributes",
		],
		["a filter process", "git config filter.A.b.process ../spy; echo '* filter=A.b' >.git/info/attributes"],
		["a filter with an odd name", "git config filter.x=y.clean ../spy; echo '* filter=x=y' >.gitattributes"],
		[
			"the transport of a partial clone",
			`echo c > c; c two; rm .git/objects/$(git rev-parse HEAD^{tree} | sed 's|..|&/|')
			git config remote.origin.promisor true; git config remote.origin.url ext::../spy; git config protocol.ext.allow always`,
		],
		["a monitor or a hook", "git config core.fsmonitor ../spy; cp ../spy .git/hooks/post-index-change"],
		[
			"a submodule's filter",
			"git clone -q . sub; c sub; cd sub; git config filter.x.clean ../../spy; echo '* filter=x' >.gitattributes",
		],
	])("never runs %s", async (_name, script) => {
		const spy = `printf '#!/bin/sh\\ntouch "$HOME/ran"\\n' > ../spy; chmod +x ../spy`;
		const { world } = await gitAfter(`${spy}\n${script}\necho b > a`);
		expect(existsSync(`${world.root}/ran`)).toBe(false);
		spawnSync("git", ["status"], { cwd: world.project, env: world.env });
		expect(existsSync(`${world.root}/ran`), "an ordinary git status does run it").toBe(true);
	});
});
