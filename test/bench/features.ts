/** The local time of every feature, through the terminal, RPC and `pi -p`. */
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { runPrint, startRpc } from "../support/pi.ts";
import { hasProgram, startTui } from "../support/tui.ts";
import { inWorld, measure, median, NOTES_TOKENS, printTable, prose } from "./measure.ts";

const REPEATS = 3;
const QUESTION = "Which test failed first, and why?";

function script({ last, isWriter, afterTool }) {
	if (isWriter) return { text: prose(NOTES_TOKENS) };
	const [, mode] = last.match(/^Look up by (\w+)$/) ?? [];
	if (mode)
		return { tools: [{ name: "session_query", input: { question: QUESTION, sessionPath: "../source.jsonl", mode } }] };
	return afterTool ? { text: "LOOKED-UP" } : undefined;
}

const DRAFT = /The draft is in the editor/;
const SIDE = "/handoff --stay --writer none aside";
/** What is typed, what the terminal then shows, and the commands before it, each with what it shows. */
const FEATURES = {
	"/handoff": ["/handoff carry on", DRAFT],
	"--stay": ["/handoff --stay aside", /pi --session/],
	"--cwd": ["/handoff --cwd ../elsewhere carry on", DRAFT],
	"--out": ["/handoff --out HANDOFF.md carry on", /is in \S*\s*\S*HANDOFF/],
	"--copy": ["/handoff --copy carry on", /on the clipboard/],
	"A second /handoff": [
		"/handoff another goal",
		/Goal: another goal[\s\S]*draft is in/,
		[["/handoff carry on", DRAFT]],
	],
	"--back": ["/handoff --back", /Resumed session/, [["/handoff carry on", DRAFT]]],
	"--next": ["/handoff --next", DRAFT, [[SIDE, /pi --session/]]],
	"--status": ["/handoff --status", /you are here/, [["/handoff carry on", DRAFT]]],
	"--settings": ["/handoff --settings", /Save for this project/],
	"Import of a session": ["/handoff-import ../source.jsonl", /Imported from/],
	"Import of Markdown": ["/handoff-import NOTES.md ", /Imported from/],
	"First search": ["Look up by search", /LOOKED-UP/],
	"First answer": ["Look up by answer", /LOOKED-UP/],
	"Starting a relay": ["/handoff-relay Work.", /stopped without handing off/],
};

/** Each interface resolves to the time of the last of `steps`, or to nothing if it cannot take them. */
const INTERFACES = {
	async Terminal(world, args, steps) {
		if (!hasProgram("tmux")) return undefined;
		const tui = await startTui(world, args);
		let result = {};
		for (const [at, [typed, shown]] of steps.entries()) {
			// The draft of the step before is in the editor.
			if (at > 0) tui.keys("C-c");
			tui.type(typed);
			await sleep(500);
			result = await measure(world, () => tui.sees(shown, tui.keys("Enter")));
		}
		return result.localMs;
	},
	async RPC(world, args, steps) {
		const pi = await startRpc(world, args);
		let result = {};
		for (const [typed] of steps) {
			result = await measure(world, () => (/^\/handoff(?!-relay)/.test(typed) ? pi.prompt(typed) : pi.say(typed)));
		}
		return result.localMs;
	},
	/** The whole process, less one that opens the same session and does nothing. Every draft is sent at once here. */
	async "pi -p"(world, args, [[typed], ...more]) {
		if (more.length > 0 || typed.includes("--settings")) return undefined;
		const doNothing = () => runPrint(world, ["/probe-nothing"], args);
		// The first start compiles the probe.
		await doNothing();
		const idle = await measure(world, doNothing);
		return (await measure(world, () => runPrint(world, [typed], args))).localMs - idle.localMs;
	},
};

function timeOnce(text, drive, [typed, shown, before = []]) {
	return inWorld({ script, settings: { quietStartup: true } }, text, async (world, file) => {
		mkdirSync(join(world.root, "elsewhere"));
		world.write("project/NOTES.md", prose(5000));
		writeFileSync(join(world.root, "source.jsonl"), readFileSync(file, "utf8").replace(/"id":"/, '"id":"source-'));
		return drive(world, ["--session", file, "--model", "scripted/main"], [...before, [typed, shown]]);
	});
}

export async function benchFeatures(name, text) {
	const rows = [];
	for (const [label, feature] of Object.entries(FEATURES)) {
		const row = [label];
		for (const drive of Object.values(INTERFACES)) {
			const times = [];
			for (let run = 0; run < REPEATS; run++) times.push(await timeOnce(text, drive, feature));
			row.push(times[0] === undefined ? "" : median(times));
		}
		rows.push(row);
	}
	printTable(`Local time in ms, at first use: ${name}`, ["Feature", ...Object.keys(INTERFACES)], rows);
}
