/** `session_query` and `/handoff-import`. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tokens } from "../support/meter.ts";
import { callTool, startRpc } from "../support/pi.ts";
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
