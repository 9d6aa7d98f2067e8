/** `session_query` and `/handoff-import`. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { generateLogSession, generateLongSession } from "../support/generate.ts";
import { tokens } from "../support/meter.ts";
import { callTool, startRpc } from "../support/pi.ts";
import { sessionText, writeSession } from "../support/sessions.ts";
import {
	COLUMNS,
	cellsOf,
	inWorld,
	measure,
	median,
	memory,
	NOTES_TOKENS,
	printTable,
	prose,
	tally,
} from "./measure.ts";

const QUESTIONS = [
	"Which test failed first, and why?",
	"What did the user say about the database schema?",
	"Which function checks the payment?",
	"What error did the build report?",
	"Which files were changed?",
];
const script = ({ isWriter }) => (isWriter ? { text: prose(NOTES_TOKENS) } : undefined);

export async function benchLookups(name, text) {
	const rows = [];
	await inWorld({ script }, text, async (world, sessionPath) => {
		let pi = await startRpc(world);
		async function query(label, mode, questions, restart = false) {
			const results = [];
			for (const question of questions) {
				if (restart) pi = await pi.kill().then(() => startRpc(world));
				const { ms, inner } = await callTool(world, pi, "session_query", { question, sessionPath, mode });
				results.push(tally(inner, ms));
			}
			const localMs = median(results.map((result) => result.localMs));
			rows.push([label, ...cellsOf({ ...results[0], localMs, ...(await memory(world, pi.prompt)) })]);
		}
		await query("search, first", "search", QUESTIONS.slice(0, 3), true);
		await query("search, later", "search", QUESTIONS);
		await query("answer, later", "answer", QUESTIONS);
	});
	await inWorld({ script }, text, async (world, source) => {
		const pi = await startRpc(world);
		for (const label of ["import, first", "import, unchanged"]) {
			const result = await measure(world, () => pi.prompt(`/handoff-import ${source}`));
			rows.push([label, ...cellsOf({ ...result, ...(await memory(world, pi.prompt)) })]);
		}
	});
	printTable(`Query and import: ${name}`, ["What", ...COLUMNS], rows);
}

const SCALE_COLUMNS = ["First search, ms", "Later, ms", "Longest stall, ms", "Esc, ms", "Peak, MB"];

/**
 * Searches in a fresh pi. A stall is how long pi took to answer a request for its state meanwhile, which is as long as
 * the terminal would not have been drawn. Esc is sent to another fresh pi, at the first sign of progress.
 */
async function timeSearches(world, sessionPath) {
	const search = (pi, question) => callTool(world, pi, "session_query", { question, sessionPath, mode: "search" });
	const stopped = await startRpc(world);
	const cancelled = search(stopped, QUESTIONS[0]);
	await stopped.next(({ type }) => type === "tool_execution_update" || type === "tool_execution_end");
	const { localMs: escapeMs } = await measure(world, () => stopped.call({ type: "abort" }));
	await cancelled;
	await stopped.kill();

	const pi = await startRpc(world);
	const times = [];
	const searches = (async () => {
		for (const question of QUESTIONS) times.push((await search(pi, question)).ms);
	})();
	let stall = 0;
	while (times.length < QUESTIONS.length) {
		const sent = performance.now();
		stall = Math.max(stall, (await pi.call({ type: "get_state" })).at - sent);
		await sleep(10);
	}
	await searches;
	return [times[0], median(times.slice(1)), stall, escapeMs, (await memory(world, pi.prompt)).peak];
}

/** Code and logs up to the limit for a file, a long chain, and a name that is not there. */
export async function benchLookupScale() {
	const rows = [];
	const row = (label, prepare) =>
		inWorld({}, undefined, async (world) => rows.push([label, ...(await timeSearches(world, prepare(world)))]));
	for (const megabytes of [2.5, 25, 100, 200]) {
		await row(`code, ${megabytes} MB`, (world) => writeSession(world, "code", generateLongSession(megabytes)));
		await row(`logs, ${megabytes} MB`, (world) => writeSession(world, "logs", generateLogSession(megabytes)));
	}
	await row("30 ancestors of 2.5 MB", (world) =>
		Array.from({ length: 30 }).reduce(
			(parentSession, _, hop) =>
				writeSession(world, `hop-${hop}`, generateLongSession(2.5, hop + 1), { parentSession }),
			undefined,
		),
	);
	await row("a mistyped name, 2,000 sessions of 0.7 MB", (world) => {
		const text = sessionText(generateLongSession(0), { cwd: world.project });
		for (let n = 0; n < 2000; n++) world.write(`sessions/${n}.jsonl`, text);
		return "Parser wrok";
	});
	printTable("Search at scale", ["Sessions", ...SCALE_COLUMNS], rows);
}

/** `questions` are `{ session, question, evidence, style }`. Any one of the evidence strings counts. */
export async function benchRecall(folder, questions) {
	const squeeze = (text) => text.replace(/\s+/g, " ");
	const modes = { answer: [], search: [] };
	for (const [session, group] of Map.groupBy(questions, (question) => question.session)) {
		await inWorld({}, readFileSync(join(folder, session), "utf8"), async (world, sessionPath) => {
			const pi = await startRpc(world);
			for (const { question, evidence, style } of group) {
				for (const mode of style === "keyword" ? ["answer", "search"] : ["answer"]) {
					const { text, inner } = await callTool(world, pi, "session_query", { question, sessionPath, mode });
					const seen = inner[0]?.text ?? text;
					modes[mode].push({
						size: tokens(seen),
						found: evidence.some((part) => squeeze(seen).includes(squeeze(part))),
					});
				}
			}
		});
	}
	const row = ([mode, results]) => [
		mode,
		results.length,
		results.filter(({ found }) => found).length,
		Math.max(...results.map(({ size }) => size)),
	];
	printTable("Recall", ["Mode", "Questions", "Evidence found", "Most tokens"], Object.entries(modes).map(row));
}
