/** `session_query` and `/handoff-import`. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { generateLogSession, generateLongSession, generateSession } from "../support/generate.ts";
import { tokens } from "../support/meter.ts";
import { callTool, startRpc } from "../support/pi.ts";
import { writeSession } from "../support/sessions.ts";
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
const KEYWORDS = "failed error expected assert exception migration column validate build npm test";
const script = ({ isWriter }) => (isWriter ? { text: prose(NOTES_TOKENS) } : undefined);

export async function benchLookups(name, text) {
	const rows = [];
	await inWorld({ script }, text, async (world, sessionPath) => {
		let pi = await startRpc(world);
		async function query(label, mode, questions, restart = false) {
			const results = [];
			for (const question of questions) {
				if (restart) pi = await pi.kill().then(() => startRpc(world));
				const { ms, inner } = await callTool(world, pi, "session_query", {
					question,
					keywords: KEYWORDS,
					sessionPath,
					mode,
				});
				results.push(tally(inner, ms));
			}
			const localMs = median(results.map((result) => result.localMs));
			rows.push([label, ...cellsOf({ ...results[0], localMs, ...(await memory(world, pi.prompt)) })]);
		}
		await query("lookup, first", "answer", QUESTIONS.slice(0, 3), true);
		await query("lookup, later", "answer", QUESTIONS);
		await query("search, later", "search", QUESTIONS);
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

const SCALE_COLUMNS = ["Searched", "First, ms", "Later, ms", "Longest stall, ms", "Esc, ms", "Peak, MB"];

/**
 * Searches in a fresh pi. A stall is how long pi took to answer a request for its state meanwhile, which is as long as
 * the terminal would not have been drawn. Esc is sent to another fresh pi, at the first sign of progress.
 */
async function timeSearches(world, where) {
	const search = (pi, question) => callTool(world, pi, "session_query", { question, keywords: KEYWORDS, ...where });
	const stopped = await startRpc(world);
	const cancelled = search(stopped, QUESTIONS[0]);
	await stopped.next(({ type }) => type === "tool_execution_update" || type === "tool_execution_end");
	const { localMs: escapeMs } = await measure(world, () => stopped.call({ type: "abort" }));
	await cancelled;
	await stopped.kill();

	const pi = await startRpc(world);
	const results = [];
	const searches = (async () => {
		for (const question of QUESTIONS) results.push(await search(pi, question));
	})();
	let stall = 0;
	while (results.length < QUESTIONS.length) {
		const sent = performance.now();
		stall = Math.max(stall, (await pi.call({ type: "get_state" })).at - sent);
		await sleep(10);
	}
	await searches;
	const [first, ...later] = results;
	const sessions = first.text.match(/ in (\d+) sessions?/)?.[1] ?? "0";
	return [
		sessions,
		first.ms,
		median(later.map(({ ms }) => ms)),
		stall,
		escapeMs,
		(await memory(world, pi.prompt)).peak,
	];
}

/** Code and logs up to the limit for a file, a long chain, a whole project, and a name that is not there. */
export async function benchLookupScale() {
	const rows = [];
	const row = (label, prepare) =>
		inWorld({}, undefined, async (world) => rows.push([label, ...(await timeSearches(world, prepare(world)))]));
	const named = (label, write) => row(label, (world) => ({ sessionPath: write(world) }));
	for (const megabytes of [2.5, 25, 100, 200]) {
		await named(`code, ${megabytes} MB`, (world) => writeSession(world, "code", generateLongSession(megabytes)));
		await named(`logs, ${megabytes} MB`, (world) => writeSession(world, "logs", generateLogSession(megabytes)));
	}
	await named("30 ancestors of 2.5 MB", (world) =>
		Array.from({ length: 30 }).reduce(
			(parentSession, _, hop) =>
				writeSession(world, `hop-${hop}`, generateLongSession(2.5, hop + 1), { parentSession }),
			undefined,
		),
	);
	const among = (sessionTokens, where) => (world) => {
		const kinds = Array.from({ length: 20 }, (_, seed) => generateSession(sessionTokens, seed + 1));
		for (let n = 0; n < 2000; n++) writeSession(world, `${n}`, kinds[n % kinds.length]);
		return where;
	};
	await row("the project, 2,000 sessions of 5,000 tokens", among(5000, { scope: "project" }));
	await row("the project, 2,000 sessions of 120,000 tokens", among(120_000, { scope: "project" }));
	await row("a mistyped name among those", among(120_000, { sessionPath: "Parser wrok" }));
	printTable("Search at scale", ["Sessions", ...SCALE_COLUMNS], rows);
}

/** `questions` are `{ session, question, keywords, evidence, style }`. Any one of the evidence strings counts. */
export async function benchRecall(folder, questions) {
	const squeeze = (text) => text.replace(/\s+/g, " ");
	const modes = { "with keywords": [], "without keywords": [], search: [] };
	for (const [session, group] of Map.groupBy(questions, (question) => question.session)) {
		await inWorld({}, readFileSync(join(folder, session), "utf8"), async (world, sessionPath) => {
			const pi = await startRpc(world);
			for (const { question, keywords, evidence, style } of group) {
				const inputs = { "with keywords": { keywords }, "without keywords": {} };
				if (style === "keyword") inputs.search = { mode: "search" };
				for (const [mode, input] of Object.entries(inputs)) {
					const { text } = await callTool(world, pi, "session_query", { question, sessionPath, ...input });
					const found = evidence.some((part) => squeeze(text).includes(squeeze(part)));
					modes[mode].push({ size: tokens(text), found });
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
	printTable("Recall", ["Query", "Questions", "Evidence found", "Most tokens"], Object.entries(modes).map(row));
}
