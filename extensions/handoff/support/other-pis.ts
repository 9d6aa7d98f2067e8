/** Which sessions other pis have open. pi does not know, and two that write to one file bury each other's work. */
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type ExtensionAPI, getAgentDir } from "@earendil-works/pi-coding-agent";

/** It has a file for each open session, named for the process and its start, which holds the session's path. */
const folder = (): string => join(getAgentDir(), "handoff-open");

export function markOpenSessions(pi: ExtensionAPI): void {
	pi.on("session_start", (_event, { sessionManager }) => {
		// Elsewhere, asking for it runs a program, which would slow down every start.
		const started = (process.platform === "linux" && startOf(process.pid)) || "";
		const mark = join(folder(), `${process.pid}.${started}.${sessionManager.getSessionId()}`);
		const path = sessionManager.getSessionFile();
		if (!path) return;
		attempt(() => {
			mkdirSync(folder(), { recursive: true });
			writeFileSync(mark, path);
			pi.on("session_shutdown", () => rmSync(mark, { force: true }));
		});
	});
}

/** The id of another process that has this session open. */
export function openElsewhere(path: string): number | undefined {
	for (const name of attempt(() => readdirSync(folder())) ?? []) {
		const [pid, started, mark] = [Number.parseInt(name, 10), name.split(".")[1], join(folder(), name)];
		const isRunning = started ? started === startOf(pid) : attempt(() => process.kill(pid, 0));
		if (!isRunning) attempt(() => rmSync(mark));
		else if (pid !== process.pid && attempt(() => realpathSync(readFileSync(mark, "utf8")) === realpathSync(path)))
			return pid;
	}
	return undefined;
}

/** When a process started, which tells it from a later one with the same id. Nothing if there is no such process. */
export function startOf(pid: number): string | undefined {
	const run = (program: string, ...args: string[]): string =>
		execFileSync(program, args, { encoding: "utf8", stdio: "pipe", env: { ...process.env, TZ: "UTC", LC_ALL: "C" } });
	return attempt(() => {
		// The start is the 20th field after the program's name, which may hold spaces.
		if (process.platform === "linux")
			return readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)?.split(" ")[19];
		if (process.platform !== "win32") return run("ps", "-o", "lstart=", "-p", `${pid}`);
		return run("powershell", "-NoProfile", "-Command", `(Get-Process -Id ${pid}).StartTime.ToFileTimeUtc()`);
	});
}

/** The folder may be read-only, and any file or process may be gone by now. */
function attempt<T>(action: () => T): T | undefined {
	try {
		return action();
	} catch {
		return undefined;
	}
}
