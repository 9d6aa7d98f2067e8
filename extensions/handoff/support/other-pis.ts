/** Which sessions other pis have open. pi does not know, and two that write to one file bury each other's work. */
import { mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type ExtensionAPI, getAgentDir } from "@earendil-works/pi-coding-agent";

/** It has a file for each open session, named for the process, which holds the session's path. */
const folder = (): string => join(getAgentDir(), "handoff-open");

export function markOpenSessions(pi: ExtensionAPI): void {
	pi.on("session_start", (_event, { sessionManager }) => {
		const mark = join(folder(), `${process.pid}.${sessionManager.getSessionId()}`);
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
		const [pid, mark] = [Number.parseInt(name, 10), join(folder(), name)];
		if (!attempt(() => process.kill(pid, 0))) attempt(() => rmSync(mark));
		else if (pid !== process.pid && attempt(() => realpathSync(readFileSync(mark, "utf8")) === realpathSync(path)))
			return pid;
	}
	return undefined;
}

/** The folder may be read-only, and any file or process may be gone by now. */
function attempt<T>(action: () => T): T | undefined {
	try {
		return action();
	} catch {
		return undefined;
	}
}
