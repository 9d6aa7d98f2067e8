/** The local time of every feature, through the terminal, RPC and `pi -p`. */
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { handoffCall } from "../support/agents.ts";
import { runPrint, startRpc } from "../support/pi.ts";
import { hasProgram, startTui } from "../support/tui.ts";
import { inWorld, measure, median, NOTES_TOKENS, notesFor, printTable, prose } from "./measure.ts";

const REPEATS = 3;
const QUESTION = { question: "Which test failed first, and why?", keywords: "FAIL, error, assert, expected" };

function script({ last, isWriter, afterTool }) {
	if (isWriter) return notesFor({ last });
	const [, where] = last.match(/^Look in the (\w+)$/) ?? [];
	const scope = where === "project" ? { scope: where } : { sessionPath: "../source.jsonl" };
	if (where) return { tools: [{ name: "session_query", input: { ...QUESTION, ...scope } }] };
	if (last === "Hand off.") return { tools: [handoffCall({ notes: prose(NOTES_TOKENS), keep: ["NOTES.md"] })] };
	if (last === "Hand off and go on.") return { tools: [handoffCall({ notes: undefined, start: true })] };
	if (last.includes("# Record of this session")) return { text: "WENT-ON" };
	return afterTool ? { text: "LOOKED-UP" } : undefined;
}

const DRAFT = /The draft is in the editor/;
const REVIEW_KEY = "M-r";
const SIDE = "/handoff --stay --writer none aside";
/** What is typed, what the terminal then shows, the commands before it with what each shows, and settings. */
const FEATURES = {
	"/handoff": ["/handoff carry on", DRAFT],
	"--here": ["/handoff --here carry on", DRAFT],
	"The tool, with `keep`": ["Hand off.", DRAFT],
	"A run that goes on in place, no writer": [
		"Hand off and go on.",
		/WENT-ON/,
		[],
		{ destination: "here", writer: "none" },
	],
	"The review screen": [REVIEW_KEY, /The brief: /, [["/handoff carry on", DRAFT]]],
	"The review screen, in place": [REVIEW_KEY, /The brief: /, [["/handoff --here carry on", DRAFT]]],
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
	"First lookup": ["Look in the file", /LOOKED-UP/],
	"First lookup in the project": ["Look in the project", /LOOKED-UP/],
	"Starting a relay": ["/handoff-relay Work.", /stopped without handing off/],
};

function send(pi, typed) {
	if (typed === "Hand off.") return pi.draft(typed);
	return /^\/handoff(?!-relay)/.test(typed) ? pi.prompt(typed) : pi.say(typed);
}

/** Each interface resolves to the time of the last of `steps`, or to nothing if it cannot take them. */
const INTERFACES = {
	async Terminal(world, args, steps) {
		if (!hasProgram("tmux")) return undefined;
		const tui = await startTui(world, args);
		let result = {};
		for (const [at, [typed, shown]] of steps.entries()) {
			// The draft of the step before is in the editor.
			if (at > 0 && typed !== REVIEW_KEY) tui.keys("C-c");
			if (typed !== REVIEW_KEY) tui.type(typed);
			await sleep(500);
			result = await measure(world, () => tui.sees(shown, tui.keys(typed === REVIEW_KEY ? typed : "Enter")));
		}
		return result.localMs;
	},
	async RPC(world, args, steps) {
		if (steps.at(-1)[0] === REVIEW_KEY) return undefined;
		const pi = await startRpc(world, args);
		let result = {};
		for (const [typed] of steps) {
			result = await measure(world, () => send(pi, typed));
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

function timeOnce(text, drive, [typed, shown, before = [], handoff = {}]) {
	return inWorld({ script, settings: { quietStartup: true, handoff } }, text, async (world, file) => {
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
