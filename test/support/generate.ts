/** A made-up coding session of any length, the same for the same seed. Its mix follows real ones: mostly tool output. */
import { assistant, compaction, reply, sessionText, tool, user } from "./sessions.ts";

const NOUNS =
	"invoice ledger payment refund account coupon receipt webhook currency tax cart order stock parcel address customer report export queue token".split(
		" ",
	);
const VERBS = "parse load check merge round format sync retry apply split index store render cancel verify".split(" ");
const RULES = [
	"Never edit anything under vendor/.",
	"Amounts are integer cents, no floats anywhere.",
	"Show me the plan before you touch the database schema.",
	"Keep the public API frozen until 2.0.",
];

function randomFrom(seed) {
	let state = seed;
	const below = (limit) => {
		state = (state * 48_271) % 2_147_483_647;
		return state % limit;
	};
	return { below, pick: (list) => list[below(list.length)] };
}

/** Returns the items of a session with about `tokens` tokens of context. */
export function generateSession(tokens, seed = 1) {
	const { below, pick } = randomFrom(seed);
	const name = () =>
		`${pick(VERBS)}${pick(NOUNS).replace(/^./, (letter) => letter.toUpperCase())}${below(4) ? "" : below(500)}`;
	const repeat = (count, make) => Array.from({ length: count }, make).join("\n");
	const code = (lines) =>
		repeat(
			lines,
			() => `\tconst ${name()} = await ${name()}(${pick(NOUNS)}, ${below(9000)}); // ${pick(VERBS)} the ${pick(NOUNS)}`,
		);
	const items = [];
	for (let round = 0, size = 0; size < tokens * 4; round++) {
		const [noun, verb] = [pick(NOUNS), pick(VERBS)];
		const path = `src/${noun}/${verb}.ts`;
		const failure = `FAIL ${verb}s the ${noun}: expected ${below(900)}, got ${below(900)}`;
		const work = [
			user(`Make ${path} ${verb} each ${noun} only once. ${RULES[round] ?? ""}`.trim()),
			tool("read", { path }, code(30 + below(80))),
			tool("bash", { command: `grep -rn ${name()} src` }, code(5 + below(10))),
			tool("edit", { path, edits: [{ oldText: code(4), newText: code(6) }] }, `Edited ${path}`),
			tool("bash", { command: "npm test" }, `${repeat(12, () => `ok ${name()}`)}\n${failure}`, { isError: true }),
			tool("edit", { path, edits: [{ oldText: code(2), newText: code(2) }] }, `Edited ${path}`),
			tool("bash", { command: "npm test" }, `${repeat(12, () => `ok ${name()}`)}\n${40 + round} passed`),
			reply(
				`${name()} now runs once for each ${noun}, because ${name()} keeps the result. The tests pass. Shall I do the same for the ${pick(NOUNS)} code?`,
			),
		].flat();
		size += work
			.flatMap(({ content }) => content)
			.reduce((sum, block) => sum + (block.text ?? JSON.stringify(block.arguments)).length, 0);
		items.push(...work);
	}
	const last = items.pop();
	return [...items, { ...last, usage: { ...assistant([]).usage, input: tokens, totalTokens: tokens + 10 } }];
}

/** A session file of about `megabytes`, compacted as often as it takes to end with 120,000 tokens of context. */
export function generateLongSession(megabytes, seed = 1) {
	const items = [];
	const last = generateSession(120_000, seed);
	for (let size = sessionText(last).length; size < megabytes * 1e6; ) {
		const part = generateSession(Math.min(120_000, (megabytes * 1e6 - size) / 8), seed + items.length + 1);
		size += sessionText(part).length;
		items.push(...part, compaction(`e${items.length + part.length - 1}`));
	}
	return [...items, ...last];
}

/** A session file of about `megabytes`, nearly all of it server logs in which no id comes twice. */
export function generateLogSession(megabytes, seed = 1) {
	const { below, pick } = randomFrom(seed);
	const hex = (length) => (2 ** 30 + below(2 ** 30)).toString(16).slice(-length);
	const uuid = () => [hex(8), hex(4), hex(4), hex(4), hex(6) + hex(6)].join("-");
	const line = () =>
		`${new Date(1.7e12 + below(1e9)).toISOString()} ${pick(["INFO", "INFO", "WARN", "ERROR"])} request=${uuid()} trace=${hex(8)}${hex(8)} ${pick(VERBS)} /${pick(NOUNS)}/${below(1e9)} ${below(900)}ms`;
	const items = [];
	for (let size = 0; size < megabytes * 1e6; ) {
		const noun = pick(NOUNS);
		const round = [
			user(`Why does the ${noun} service ${pick(VERBS)} so slowly?`),
			tool("bash", { command: `kubectl logs ${noun}-${hex(5)}` }, Array.from({ length: 300 }, line).join("\n")),
			reply(`Request ${uuid()} waits for the ${pick(NOUNS)} lock.`),
		].flat();
		size += sessionText(round).length;
		items.push(...round);
	}
	return items;
}
