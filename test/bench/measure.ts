/** What the benchmark's parts share: a world with a memory probe, timing, and the wait model. */
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { inputCost } from "../support/meter.ts";
import { createWorld, until } from "../support/world.ts";

/** The mean sizes of model-written notes, of what they picked, and of the same model's summaries for pi, in tokens. */
export const NOTES_TOKENS = 345;
export const PICKED_TOKENS = 4800;
export const SUMMARY_TOKENS = 1200;

const PROBE = `import { renameSync, writeFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
const probe = async () => {
	setFlagsFromString("--expose-gc");
	runInNewContext("gc")();
	writeFileSync("probe.tmp", JSON.stringify({ peak: process.resourceUsage().maxRSS / 1024, heap: process.memoryUsage().heapUsed / 2 ** 20 }));
	renameSync("probe.tmp", "probe.json");
};
export default (pi) => {
	pi.registerCommand("probe", { handler: probe });
	pi.registerCommand("probe-nothing", { handler: async () => {} });
};`;

export const prose = (tokens) => `## Next Steps\n${"scripted text\n".repeat(tokens)}`.slice(0, tokens * 4);

/** Notes that end by keeping the newest items that fit in `PICKED_TOKENS`. */
export function notesFor({ last }) {
	const list = last.match(/^<items>$[\s\S]*^<\/items>$/m)?.[0] ?? "";
	const numbers = [];
	let room = PICKED_TOKENS;
	for (const [, number, size] of [...list.matchAll(/^(\d+) .*?[( ](\d+)\)(?: → .*)?$/gm)].reverse()) {
		if (size > room || size < 300) continue;
		room -= size;
		numbers.push(number);
	}
	const line = `\nKeep: ${numbers.join(", ")}`;
	return { text: prose(NOTES_TOKENS - line.length / 4) + line };
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const sum = (requests, pick) => requests.reduce((total, request) => total + pick(request), 0);

/** Runs `body` with a copy of the session `text`, moved into the scratch project. */
export async function inWorld(options, text, body) {
	const world = await createWorld({ contextWindow: 400_000, after: [PROBE], ...options });
	world.timeoutMs = 180_000;
	const file =
		text &&
		world.write("sessions/subject.jsonl", text.replace(/"cwd":"[^"]*"/, `"cwd":${JSON.stringify(world.project)}`));
	try {
		return await body(world, file);
	} finally {
		await world.close();
	}
}

/** pi's peak resident memory and its live heap, in MB. `send` submits a command. */
export async function memory(world, send) {
	const path = join(world.project, "probe.json");
	rmSync(path, { force: true });
	await send("/probe");
	await until(() => existsSync(path));
	return JSON.parse(readFileSync(path, "utf8"));
}

export async function measure(world, action) {
	const [before, start] = [world.requests.length, performance.now()];
	const value = await action();
	return { ...tally(world.requests.slice(before), performance.now() - start), value };
}

/** Local time is the wall time less the scripted provider's own. */
export function tally(requests, wallMs) {
	const localMs = wallMs - sum(requests, ({ ms }) => ms);
	const uncached = sum(requests, ({ usage }) => usage.input + usage.cacheWrite);
	const cached = sum(requests, ({ usage }) => usage.cacheRead);
	const output = sum(requests, ({ usage }) => usage.output);
	const reading = requests.length + uncached / 10_000 + cached / 70_000;
	const cost = sum(requests, ({ usage }) => inputCost(usage));
	return { calls: requests.length, uncached, cached, cost, localMs, reading, wait: reading + output / 70 };
}

export function printTable(title, header, rows) {
	const cells = [header, ...rows].map((row) =>
		row.map((cell) => (typeof cell === "number" ? Math.round(cell).toLocaleString("en") : cell)),
	);
	const widths = header.map((_, column) => Math.max(...cells.map((row) => row[column].length)));
	const [first, ...rest] = cells.map(
		(row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`,
	);
	console.log(
		`\n### ${title}\n\n${first}\n|${widths.map((width) => "-".repeat(width + 2)).join("|")}|\n${rest.join("\n")}`,
	);
}

export const COLUMNS = ["Calls", "Uncached", "Cached", "Input cost", "Modelled wait, s", "Local, ms", "Peak, MB"];
export const cellsOf = (result) => [
	result.calls,
	result.uncached,
	result.cached,
	`$${result.cost.toFixed(3)}`,
	result.wait.toFixed(1),
	result.localMs,
	result.peak,
];
