/**
 * A recall set on generated sessions. Each case plants one fact, marked FOUND, among more decoys than a result can
 * hold, so that it is found only through the part of the ranking that the case names.
 */
import { parseSessionEntries } from "@earendil-works/pi-coding-agent";
import { expect, test } from "vitest";
import { choosePassages, quotePassages } from "../extensions/session-query/evidence.ts";
import { historyOf } from "../extensions/session-query/history.ts";
import { scorePassages } from "../extensions/session-query/relevance.ts";
import { generateSession } from "./support/generate.ts";
import { compaction, reply, sessionText, tool, user } from "./support/sessions.ts";

const times = (length, make) => Array.from({ length }, (_, n) => make(n));
const lines = (count, name) => times(count, (n) => `step ${name}.${n} of the usual kind`).join("\n");
const file = (text) => tool("read", { path: "notes" }, text);
const run = (command, output, result = {}) => tool("bash", { command }, output, result);
/** Keeps its neighbours too far apart to lend each other a match. */
const gap = (name) => file(lines(90, `gap${name}`));
const decoys = (make, count = 300) => times(count, (n) => [make(n), gap(n)].flat()).flat();

async function found(question, planted, others, budget = 2400, gistWeight = 0) {
	const items = [generateSession(20_000), gap("a"), planted.flat(), gap("b"), others, generateSession(20_000, 2)];
	const [header, ...entries] = parseSessionEntries(sessionText(items));
	const session = { ref: { id: header.id }, header, entries, leafId: entries.at(-1).id, damaged: 0 };
	const { passages } = await historyOf(session, { report() {} });
	return quotePassages(choosePassages(passages, await scorePassages(passages, question), budget, gistWeight));
}

test.each([
	["another form of a word", "walruses", [file("the walrus FOUND")], []],
	["a word that begins alike", "walrus", [file("the walrustooth FOUND")], []],
	["a rare word over a common one", "walrus otter", [file("walrus FOUND")], decoys((n) => file(`otter ${n}`))],
	["a short passage over a long one", "otter", [file("otter FOUND")], decoys((n) => file(`otter ${lines(8, n)}`))],
	["no function words", "why did the otter", [file("otter FOUND")], decoys((n) => file(`why did the ${n}`))],
	[
		"a word that is rare in the conversation",
		"walrus, otter",
		[file("walrus FOUND")],
		[...decoys((n) => file(`walrus ${lines(10, n)}`), 400), ...decoys((n) => reply(`otter ${n} ${lines(2, n)}`), 200)],
	],
	["the next passage of a message", "walrus", [file(`walrus\n${lines(22, "x")} FOUND`)], []],
	["the next message", "walrus", [file("walrus"), file("FOUND")], []],
	["the message before", "walrus", [file("FOUND"), file("walrus")], []],
	["the reply to a request, after many calls", "walrus", [user("walrus?"), gap("x"), gap("y"), reply("FOUND")], []],
	["further on in a long reply", "walrus", [reply(`walrus\n${lines(105, "x")} FOUND`)], []],
	["the end of a command's output", "walrus", [run("./walrus", `${lines(400, "x")}\nFOUND`)], []],
	["the user over the agent", "otter", [user("otter FOUND ...")], decoys((n) => reply(`otter no. ${n}`))],
	[
		"the agent over a command",
		"otter",
		[reply(`otter FOUND ${".".repeat(20)}`)],
		decoys((n) => run("ls", `otter ${n}`)),
	],
	[
		"a file over an extension's message",
		"otter",
		[file("otter FOUND")],
		decoys((n) => [{ role: "custom", customType: "note", content: `otter ${n} ................` }]),
	],
	["a command over a file", "otter", [run("ls", "otter FOUND ...")], decoys((n) => file(`otter ${n}`))],
	[
		"a failure over a success",
		"otter",
		[run("ls", "otter FOUND", { isError: true })],
		decoys((n) => run("ls", `otter ${n}`)),
	],
	[
		"no repeats",
		"otter",
		[file(`otter FOUND ${lines(3, "x")}`)],
		decoys((n) => file(`otter ${lines(2, "same")}\n${n}`)),
	],
])("search finds %s", async (_, question, planted, others) => {
	expect(await found(question, planted, others)).toContain("FOUND");
});

test("search keeps lines that differ only in a number", async () => {
	const planted = [file("otter took 41 ms"), gap("x"), file("otter took 42 ms")];
	const text = await found("otter", planted, []);
	expect(text).toContain("41 ms");
	expect(text).toContain("42 ms");
});

function remark(text) {
	const [call, result] = file("");
	return [{ ...call, content: [{ type: "text", text }, ...call.content] }, result];
}
const remarks = decoys((n) => remark(lines(12, n)));

test.each([
	["what the user asked", "something else", [user("FOUND")], remarks],
	["how a run ended", "something else", [reply(`FOUND ${lines(14, "x")}`)], remarks],
	["the rest of a long request", "something else", [user(`${lines(30, "x")} FOUND`)], remarks],
	["the rest of a long reply", "something else", [reply(`${lines(30, "x")} FOUND`)], remarks],
	["the agent's remarks between calls", "something else", [remark("FOUND")], []],
	["a summary", "something else", [[compaction("e0", `FOUND ${lines(14, "x")}`)]], remarks],
	["a short match over long ones", "something else", [user("FOUND")], decoys((n) => user(lines(12, n)))],
	[
		"the gist, when the question hardly matches",
		`usual ${times(40, (n) => `absent${"x".repeat(n)}`)}`,
		[user(`FOUND ${"words ".repeat(60)}`)],
		decoys((n) => file(lines(12, n))),
	],
])("with the gist, a result holds %s", async (_, question, planted, others) => {
	expect(await found(question, planted, others, 12_000, 1)).toContain("FOUND");
});
