/** Reads the state of each checkout that was worked in. What git cannot tell, or not in time, is left unsaid. */
import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Facts } from "../../shared/session/facts.ts";
import { counted } from "../../shared/text/text.ts";
import { type Exec, type Git, inertGit } from "./inert-git.ts";

const MOST = { checkouts: 5, commits: 100, changesOneByOne: 100 };
/** Walking an untracked folder can take minutes, as in a home folder that is a repository. */
const WALK_MS = 300;
/** Submodules have filters of their own, and finding renames reads contents that a partial clone lacks. */
const STATUS = ["status", "--porcelain", "--branch", "--ignore-submodules=dirty", "--no-renames"];
/** Files in the git folder, and the paused operation that each stands for. */
const OPERATIONS = {
	"rebase-merge": "rebase",
	"rebase-apply": "rebase or am",
	MERGE_HEAD: "merge",
	BISECT_LOG: "bisect",
	sequencer: "series of picks or reverts",
};
/** These are references, which have no file in a reftable repository. */
const PICKS = { CHERRY_PICK_HEAD: "cherry-pick", REVERT_HEAD: "revert" };

export interface Checkout {
	root: string;
	/** With its upstream, as `git status` gives it. */
	branch?: string;
	head?: string;
	paused: string[];
	/** Lines of `git status`. Nothing if it failed. */
	changes?: string[];
	stashes: string[];
	/** Since the work began, newest first. */
	commits: string[];
	committedFiles: string[];
}

/** The project's own checkout comes first. One that commands only entered counts if it has work in it. */
export async function readCheckouts(exec: Exec, cwd: string, facts: Facts): Promise<Checkout[]> {
	const rootsOf = (folders: string[]): string[] =>
		[...new Set(folders)].flatMap((folder) => rootOf(resolve(cwd, folder)) ?? []);
	const workedIn = new Set(rootsOf([".", ...facts.modified.map(dirname)]));
	const roots = [...new Set([...workedIn, ...rootsOf(facts.folders)])].slice(0, MOST.checkouts);
	const edited = new Set(facts.modified.map((path) => resolve(cwd, path)));
	const checkouts = await Promise.all(roots.map((root) => readCheckout(exec, root, facts.startedAt, edited)));
	const hasWork = ({ changes = [], commits, paused }: Checkout): boolean =>
		[changes, commits, paused].flat().length > 0;
	return checkouts.filter((each) => each !== undefined).filter((each) => workedIn.has(each.root) || hasWork(each));
}

function rootOf(folder: string): string | undefined {
	if (existsSync(join(folder, ".git"))) return folder;
	return dirname(folder) === folder ? undefined : rootOf(dirname(folder));
}

async function readCheckout(
	exec: Exec,
	root: string,
	since: string,
	edited: Set<string>,
): Promise<Checkout | undefined> {
	const git = await inertGit(exec, root);
	if (!git) return undefined;
	const log = ["log", `-${MOST.commits}`, `--since=${since}`];
	const [[folder] = [], [branch, ...changes] = [], [head] = [], stashes = [], commits = [], files, ...picks] =
		await Promise.all([
			git(["rev-parse", "--absolute-git-dir"]),
			statusOf(git),
			git(["log", "-1", "--format=%h %s"]),
			git(["log", "--walk-reflogs", "--date=short", "--format=%ad %gs", "refs/stash", "--"]),
			git([...log, "--format=%h %s"]),
			git([...log, "--format=", "--name-only", "--no-renames"]),
			...Object.entries(PICKS).map(async ([ref, name]) => (await git(["rev-parse", "--verify", ref])) && [name]),
		]);
	if (!folder) return undefined;
	const operations = Object.entries(OPERATIONS).flatMap(([file, name]) => (existsSync(join(folder, file)) ? name : []));
	return {
		root,
		branch: branch?.replace("## ", ""),
		head,
		paused: [...operations, ...picks.flatMap((pick) => pick ?? [])],
		changes: branch ? await withoutTouched(git, root, changes, edited) : undefined,
		stashes,
		commits,
		committedFiles: [...new Set(files)],
	};
}

/** Untracked files are named one by one if they are few, and otherwise by their folders, whatever the configuration says. */
async function statusOf(git: Git): Promise<string[] | undefined> {
	const [byFile, byFolder] = await Promise.all([
		git([...STATUS, "--untracked-files=all"], WALK_MS),
		git([...STATUS, "--untracked-files=normal"]),
	]);
	return byFile && byFile.length <= MOST.changesOneByOne ? byFile : byFolder;
}

/**
 * With its filter off, as with LFS, a file that was only touched looks modified. Such a file counts as changed if it
 * was `edited`, or if its size is not the one that the index noted. The others are only counted.
 */
async function withoutTouched(git: Git, root: string, changes: string[], edited: Set<string>): Promise<string[]> {
	if (!changes.some((line) => line[1] === "M")) return changes;
	const filtered = await git(["ls-files", "--debug", "--", ".", ":(exclude,attr:!filter)"]);
	const noted = filtered?.join("\n").matchAll(/^(\S.*)\n(?: .*\n)*? +size: (\d+)/gm) ?? [];
	const sizes = new Map([...noted].map(([, path = "", size]) => [unquoted(path), Number(size)]));
	const { touched = [], changed = [] } = Object.groupBy(changes, (line) => {
		const path = unquoted(line.slice(3));
		const file = join(root, path);
		const isSuspect = line[1] === "M" && sizes.has(path) && !edited.has(file);
		return isSuspect && statSync(file, { throwIfNoEntry: false })?.size === sizes.get(path) ? "touched" : "changed";
	});
	const staged = touched.flatMap((line) => (line[0] === " " ? [] : `${line[0]}  ${line.slice(3)}`));
	const note = `(not compared: ${counted(touched.length, "touched file")} of the same size, under a git filter)`;
	return touched.length > 0 ? [...changed, ...staged, note] : changes;
}

function unquoted(path: string): string {
	return path.replace(/^"|"$|\\(["\\])/g, "$1");
}
