/**
 * Reads the state of each checkout that was worked in. A repository's own configuration can make even `git status` run
 * programs, so each way to that is closed. What git cannot tell, or not in time, is left unsaid.
 */
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Facts } from "../../../shared/facts.ts";

const TIMEOUT_MS = 3000;
const MOST_CHECKOUTS = 5;
const MOST_COMMITS = 100;
const SETTINGS = ["core.fsmonitor=false", "log.showSignature=false", "core.quotePath=false", "color.ui=false"];
/** A partial clone would fetch what it lacks, through programs that its configuration names. */
const NO_FETCH = ["file", "ssh", "ext", "git", "http", "https"].map((name) => `protocol.${name}.allow=never`);
/** Submodules have filters of their own, and finding renames reads contents that a partial clone lacks. */
const STATUS = [
	"status",
	"--porcelain",
	"--branch",
	"--untracked-files=all",
	"--ignore-submodules=dirty",
	"--no-renames",
];
/** Files in the git folder, and the paused operation that each stands for. */
const OPERATIONS = {
	"rebase-merge": "rebase",
	"rebase-apply": "rebase or am",
	MERGE_HEAD: "merge",
	CHERRY_PICK_HEAD: "cherry-pick",
	REVERT_HEAD: "revert",
	BISECT_LOG: "bisect",
};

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

type Exec = ExtensionAPI["exec"];

/** The project's own checkout comes first. One that commands only entered counts if it has work in it. */
export async function readCheckouts(exec: Exec, cwd: string, facts: Facts): Promise<Checkout[]> {
	const rootsOf = (folders: string[]): string[] =>
		[...new Set(folders)].flatMap((folder) => rootOf(resolve(cwd, folder)) ?? []);
	const workedIn = new Set(rootsOf([".", ...facts.modified.map(dirname)]));
	const roots = [...new Set([...workedIn, ...rootsOf(facts.folders)])].slice(0, MOST_CHECKOUTS);
	const checkouts = await Promise.all(roots.map((root) => readCheckout(exec, root, facts.startedAt)));
	return checkouts
		.filter((checkout) => checkout !== undefined)
		.filter(
			({ root, changes = [], commits, paused }) => workedIn.has(root) || [changes, commits, paused].flat().length > 0,
		);
}

function rootOf(folder: string): string | undefined {
	if (existsSync(join(folder, ".git"))) return folder;
	return dirname(folder) === folder ? undefined : rootOf(dirname(folder));
}

async function readCheckout(exec: Exec, root: string, since: string): Promise<Checkout | undefined> {
	async function git(args: string[], settings: string[] = []): Promise<string[] | undefined> {
		const options = [...SETTINGS, "protocol.allow=never", ...NO_FETCH, ...settings].flatMap((each) => ["-c", each]);
		const result = await exec("git", ["--no-optional-locks", ...options, ...args], { cwd: root, timeout: TIMEOUT_MS });
		return result.code === 0 && !result.killed ? result.stdout.split("\n").filter(Boolean) : undefined;
	}

	/** To compare a file, git runs the filter that its attributes name, unless the filter's commands are blank. */
	async function status(): Promise<string[] | undefined> {
		const filters = (await git(["config", "--list", "--name-only"]))?.filter((key) => key.startsWith("filter."));
		// `-c` cannot name a key that holds an equals sign.
		if (!filters || filters.some((key) => key.includes("="))) return undefined;
		return git(
			STATUS,
			filters.map((key) => `${key}=`),
		);
	}

	const log = ["log", `-${MOST_COMMITS}`, `--since=${since}`];
	const [[folder] = [], [branch, ...changes] = [], [head] = [], stashes = [], commits = [], files] = await Promise.all([
		git(["rev-parse", "--absolute-git-dir"]),
		status(),
		git(["log", "-1", "--format=%h %s"]),
		git(["log", "--walk-reflogs", "--format=%gd %cs %gs", "refs/stash", "--"]),
		git([...log, "--format=%h %s"]),
		git([...log, "--format=", "--name-only", "--no-renames"]),
	]);
	if (!folder) return undefined;
	return {
		root,
		branch: branch?.replace("## ", ""),
		head,
		paused: Object.entries(OPERATIONS).flatMap(([file, name]) => (existsSync(join(folder, file)) ? name : [])),
		changes: branch ? changes : undefined,
		stashes,
		commits,
		committedFiles: [...new Set(files)],
	};
}
