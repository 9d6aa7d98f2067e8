/** Prefill on a real llama-server, from the command up to the next reply. Replies are scripted, and take no time. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { hasLlama, LOCAL, startLlama, TEMPLATES } from "../support/llama.ts";
import { startRpc } from "../support/pi.ts";
import { reply, sessionText, tool, user } from "../support/sessions.ts";
import { PI_PACKAGE } from "../support/world.ts";
import { inWorld, NOTES_TOKENS, PICKED_TOKENS, printTable, SUMMARY_TOKENS } from "./measure.ts";

const CONTEXTS = [25_000, 50_000];
/** In tokens: each file that the agent read, and all that the writer picks. */
const FILE_TOKENS = 1000;
const WAYS = {
	"/compact": async (pi) => {
		const { success, error } = await pi.call({ type: "compact" });
		if (!success) throw new Error(error);
		await pi.say("Go on.");
	},
	"/handoff": (pi) => pi.hop("/handoff go on"),
	"--here": (pi) => pi.hop("/handoff --here go on"),
};

const folder = join(PI_PACKAGE, "docs");
const TEXT = readdirSync(folder)
	.flatMap((name) => (name.endsWith(".md") ? readFileSync(join(folder, name), "utf8") : []))
	.join("\n");
const passage = (at, tokens) => TEXT.slice(at * FILE_TOKENS * 4).slice(0, tokens * 4);
const notes = (tokens) => `## Next Steps\n${passage(0, tokens)}`;

/** An agent reads pi's manual in two runs of equal length, and thinks before each call. */
function history(tokens, isFinished) {
	const files = Math.round(tokens / (FILE_TOKENS + 100) / 2);
	const run = (from) => [
		user("Read the next part of the manual, and tell me what is missing."),
		Array.from({ length: files }, (_, at) => {
			const [call, result] = tool("read", { path: `part-${from + at}.md` }, passage(from + at, FILE_TOKENS));
			const thought = { type: "thinking", thinking: passage(at, 60), thinkingSignature: "reasoning_content" };
			return [{ ...call, api: LOCAL.api, content: [thought, ...call.content] }, result];
		}),
	];
	const report = reply(passage(1, 300));
	return [...run(0), report, ...run(files), isFinished ? report : []];
}

function script({ isWriter, isCompaction, last }) {
	if (isCompaction) return { text: notes(SUMMARY_TOKENS) };
	if (!isWriter) return { text: passage(2, 300) };
	const items = [...last.matchAll(/^(\d+) file /gm)].map(([, number]) => number);
	return {
		text: `${notes(NOTES_TOKENS)}\n\nKeep: ${items.slice(-Math.round(PICKED_TOKENS / FILE_TOKENS)).join(", ")}`,
	};
}

/** Has the last run go on to its reply. pi sends no empty message, so the template sees no new one from the user. */
const FINISH = `export default (pi) => {
	pi.registerCommand("finish", { handler: async () => pi.sendMessage({ customType: "finish", content: "", display: false }, { triggerTurn: true }) });
};`;

/** Each way gets a new server and its own copy of the session. A warm server has read the session's last request. */
async function measureWays(world, template, tokens, isWarm) {
	const saved = `${template}-${tokens}.bin`;
	const results = [];
	for (const act of Object.values(WAYS)) {
		const llama = await startLlama(world, template, TEXT);
		const file = world.write(
			`sessions/${world.requests.length}.jsonl`,
			sessionText(history(tokens, !isWarm), { cwd: world.project }),
		);
		const pi = await startRpc(world, ["--session", file]);
		if (isWarm) {
			if (results.length > 0) await llama.cache("restore", saved);
			await pi.say("/finish");
			if (results.length === 0) await llama.cache("save", saved);
		}
		const before = world.requests.length;
		await act(pi);
		const prefills = world.requests.slice(before).map(({ prefill }) => prefill);
		const sum = (pick) => prefills.reduce((total, prefill) => total + pick(prefill), 0);
		results.push(
			prefills.some(({ status }) => status)
				? undefined
				: { tokens: sum(({ usage }) => usage.input), ms: sum(({ ms }) => ms) },
		);
		await pi.kill();
		await llama.stop();
	}
	return results;
}

export async function benchLocal() {
	if (!hasLlama()) return console.log("\nThe part `local` needs llama-server on the path, or in LLAMA_SERVER.");
	const rows = [];
	await inWorld({ ...LOCAL, contextWindow: 131_072, script, before: [FINISH] }, undefined, async (world) => {
		for (const tokens of CONTEXTS) {
			for (const template of Object.keys(TEMPLATES)) {
				for (const isWarm of [true, false]) {
					const results = await measureWays(world, template, tokens, isWarm);
					const cells = results.flatMap((result) => (result ? [result.tokens, result.ms] : ["refused", ""]));
					rows.push([tokens, template, isWarm ? "warm" : "cold", ...cells]);
				}
			}
		}
	});
	const columns = Object.keys(WAYS).flatMap((way) => [`${way}, tokens`, "ms"]);
	printTable("Prefill on llama-server, up to the next reply", ["Context", "Template", "Cache", ...columns], rows);
}
