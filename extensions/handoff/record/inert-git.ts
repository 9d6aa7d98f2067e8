/**
 * Git that runs no other program. A repository's own configuration can make even `git status` do so: through a file
 * monitor, a filter, a signature checker, or the transport by which a partial clone fetches what it lacks.
 */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

const TIMEOUT_MS = 3000;
const EMPTY_VARIABLE = "PI_HANDOFF_EMPTY";
const INERT = ["core.fsmonitor=false", "log.showSignature=false", "protocol.allow=never"];
const READABLE = ["core.quotePath=false", "color.ui=false"];

export type Exec = ExtensionAPI["exec"];
/** Resolves to the lines of the output, or to nothing if git failed or took too long. */
export type Git = (args: string[], timeout?: number) => Promise<string[] | undefined>;

/** Nothing if git cannot be made inert in this checkout. */
export async function inertGit(exec: Exec, cwd: string): Promise<Git | undefined> {
	function gitWith(more: string[]): Git {
		// Without optional locks, git does not rewrite the index, which would run a hook.
		const options = ["--no-optional-locks", ...[...INERT, ...READABLE].flatMap((setting) => ["-c", setting]), ...more];
		return async (args, timeout = TIMEOUT_MS) => {
			const { code, killed, stdout } = await exec("git", [...options, ...args], { cwd, timeout });
			return code === 0 && !killed ? stdout.split("\n").filter(Boolean) : undefined;
		};
	}
	const keys = await gitWith([])(["config", "--list", "--name-only"]);
	const named = keys?.filter((key) => /^filter\.|^protocol\..*allow$/.test(key));
	if (!named) return undefined;
	// `-c` cannot name a key that holds an equals sign. The other way is refused by a git before 2.31, and needs a variable.
	if (named.some((key) => key.includes("="))) process.env[EMPTY_VARIABLE] = "";
	const turnOff = (key: string): string[] =>
		key.includes("=")
			? [`--config-env=${key}=${EMPTY_VARIABLE}`]
			: ["-c", `${key}=${key.startsWith("filter.") ? "" : "never"}`];
	return gitWith(named.flatMap(turnOff));
}
