/** The repository's state. No repository, no git, or a git that takes too long yields nothing. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { maskAndStripEscapes } from "../../../shared/mask.ts";
import { oneLine, tokens } from "../../../shared/text.ts";
import { fitLines } from "./budget.ts";

const TIMEOUT_MS = 3000;
/** A repository's own configuration could otherwise make these read-only commands run a program. */
const OPTIONS = [
	"--no-optional-locks",
	"-c",
	"core.fsmonitor=false",
	"-c",
	"log.showSignature=false",
	"-c",
	"core.quotePath=false",
];

export interface GitState {
	head: string;
	changes: string[];
	commits: string[];
}

export async function readGit(exec: ExtensionAPI["exec"], cwd: string, since: string): Promise<GitState | undefined> {
	async function git(...args: string[]): Promise<string[]> {
		const { code, killed, stdout } = await exec("git", [...OPTIONS, ...args], { cwd, timeout: TIMEOUT_MS });
		return code === 0 && !killed ? maskAndStripEscapes(stdout).split("\n").filter(Boolean) : [];
	}
	const [[branch, ...changes], [head], commits] = await Promise.all([
		git("status", "--short", "--branch"),
		git("log", "-1", "--format=%h %s"),
		git("log", "-100", "--format=%h %s", `--since=${since}`),
	]);
	if (!branch) return undefined;
	const line = (text: string): string => oneLine(text, 25);
	return {
		head: `Branch ${line(branch.slice(3))}${head ? `, HEAD ${line(head)}` : ""}`,
		changes,
		commits: commits.map(line),
	};
}

export function renderGit({ head, changes, commits }: GitState, budget: number): string {
	const start = `${head}\n${changes.length > 0 ? "Uncommitted:" : "Nothing uncommitted."}`;
	const title = "Commits since the work began:";
	const room = budget - tokens(`${start}\n\n${title}\n`);
	const status = fitLines(changes, Math.max(room * 0.6, room - tokens(commits.join("\n"))), "change");
	const log = fitLines(commits, room - tokens(status), "commit");
	return [start, status, log && title, log].filter(Boolean).join("\n");
}
