/** The real pi's terminal UI, in tmux. */
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "./world.ts";

export const hasProgram = (name) => !spawnSync(name, ["--version"]).error;

export async function startTui(world, args = [], [columns, rows] = [120, 50]) {
	const socket = [
		"-u",
		"-f",
		world.write("tmux.conf", "set -s escape-time 0\nset -s extended-keys on\n"),
		"-S",
		join(world.root, "tmux"),
	];
	const tmux = (...words) => execFileSync("tmux", [...socket, ...words], { env: world.env, encoding: "utf8" });
	tmux("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "-c", world.project, "--", ...world.command(args));
	const pid = tmux("display", "-p", "#{pane_pid}").trim();
	// After a mere hang-up, pi would still be writing while its folder is removed.
	world.stops.push(() => spawnSync("tmux", [...socket, "run-shell", `kill -9 ${pid}`, ";", "kill-server"]));
	const tui = {
		screen: (...flags) => tmux("capture-pane", "-p", ...flags),
		keys: (...keys) => tmux("send-keys", ...keys),
		type: (text) => tmux("send-keys", "-l", "--", text),
		paste(text) {
			tmux("set-buffer", "--", text);
			tmux("paste-buffer", "-p");
		},
		sees: (pattern) =>
			until(
				async () => pattern.test(tui.screen()) || (await sleep(20)),
				() => `${pattern} on this screen:\n${tui.screen()}`,
				world.timeoutMs,
			),
		async submit(text, key = "Enter") {
			tui.type(text);
			// Autocompletion has to catch up, or Enter would take a stale suggestion.
			await sleep(200);
			tui.keys(key);
		},
	};
	await tui.sees(/[%?]\/\d[\s\S]*(main|other)/);
	await sleep(300);
	return tui;
}
