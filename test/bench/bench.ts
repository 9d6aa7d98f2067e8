/** `npm run bench [-- parts] [folder]`, on generated sessions or the real ones in a folder. docs/benchmark.md has the method. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { cpus } from "node:os";
import { join, resolve } from "node:path";
import { generateLongSession } from "../support/generate.ts";
import { sessionText } from "../support/sessions.ts";
import { benchFeatures } from "./features.ts";
import { benchHandoffs } from "./handoffs.ts";
import { benchLocal } from "./local.ts";
import { benchLookupScale, benchLookups, benchRecall } from "./lookups.ts";
import { benchMasking } from "./masking.ts";
import { NOTES_TOKENS, PICKED_TOKENS, SUMMARY_TOKENS } from "./measure.ts";
import { benchOverhead, benchRelay } from "./overhead.ts";

const forEachSession = (bench) => async () => {
	for (const [name, text] of sessions) await bench(`${name}, ${(Buffer.byteLength(text) / 1e6).toFixed(1)} MB`, text);
};
const PARTS = {
	cost: forEachSession(benchHandoffs),
	features: forEachSession(benchFeatures),
	lookup: forEachSession(benchLookups),
	async recall() {
		const questions = folder && join(folder, "questions.json");
		if (questions && existsSync(questions)) await benchRecall(folder, JSON.parse(readFileSync(questions, "utf8")));
	},
	scale: benchLookupScale,
	overhead: () => benchOverhead(sessions[0][1]),
	relay: benchRelay,
	local: benchLocal,
	masking: benchMasking,
};

const { parts = Object.keys(PARTS), folders = [] } = Object.groupBy(process.argv.slice(2), (word) =>
	Object.hasOwn(PARTS, word) ? "parts" : "folders",
);
const folder = folders[0] && resolve(process.env.INIT_CWD ?? ".", folders[0]);
const sessions = folder
	? (existsSync(folder) ? readdirSync(folder) : [])
			.filter((name) => name.endsWith(".jsonl"))
			.map((name) => [name, readFileSync(join(folder, name), "utf8")])
	: [2.5, 25].map((megabytes) => ["generated", sessionText(generateLongSession(megabytes))]);
if (sessions.length === 0) {
	console.error(`There are no .jsonl session files in ${folder}. The parts are: ${Object.keys(PARTS).join(", ")}.`);
	process.exit(1);
}

console.log(
	`Real pi with a scripted provider, on ${cpus().length} x ${cpus()[0].model}, Node ${process.versions.node}.`,
);
console.log(
	`Scripted replies: notes of ${NOTES_TOKENS} tokens that pick ${PICKED_TOKENS}, summaries of ${SUMMARY_TOKENS}.`,
);
for (const part of parts) await PARTS[part]();
