/** The reader of `session_query`, as a turn of the session's own loop and as a call to a named model. */
import { describe, expect, test } from "vitest";
import { bash } from "./support/agents.ts";
import { choose, count, gate, open, scratch } from "./support/fixtures.ts";
import { generateSession } from "./support/generate.ts";
import { runPrint, startRpc } from "./support/pi.ts";
import { reply, user, writeSession } from "./support/sessions.ts";
import { hasProgram, startTui } from "./support/tui.ts";

const SOURCE = [user("The client is CLIENT-7731, on HOST-5520, port 48213."), generateSession(60_000)];
const QUERY = {
	name: "session_query",
	input: { question: "Which client and port?", sessionPath: "~/sessions/source.jsonl" },
};
const isReader = ({ last }) => last.startsWith("Question: ");
const isSettled = ({ type }) => type === "agent_settled";

/** An agent that makes `calls` when told "ASK", and a reader that answers. */
const asking =
	(calls = [QUERY]) =>
	(request) => {
		if (isReader(request)) return { text: "READER-ANSWER" };
		return request.last === "ASK" ? { tools: calls } : undefined;
	};

async function withSource(options = {}) {
	const opened = await open({ script: asking(), ...options });
	writeSession(opened.world, "source", SOURCE);
	return opened;
}

/** Starts a query, and returns once the reader's request has arrived. `finish` replies, and waits for the run's end. */
async function untilReading({ world, pi }) {
	const reader = gate(world, isReader);
	const settled = pi.next(isSettled);
	settled.catch(() => {});
	await pi.prompt("ASK");
	await reader.reached();
	return {
		finish(answer = { text: "READER-ANSWER" }) {
			reader.release(answer);
			return settled;
		},
	};
}

/** The call has one result, which is not the reader's excerpts, and the reader's reply is not in the context. */
function expectWholeAndSmall(request, result) {
	expect(request.conversation).toMatch(result);
	expect(request.conversation.length).toBeLessThan(18_000);
	expect(count(JSON.stringify(request.body.messages), '"tool_result"')).toBe(1);
	expect(count(request.conversation, "READER-ANSWER")).toBeLessThan(2);
}

test("the reader sees only the excerpts, and the agent only the answer, with its cache and thinking level", async () => {
	const { pi, requests } = await withSource({ args: ["--thinking", "high"] });
	await pi.say("ASK");
	const [first, reader, next] = requests;
	expect([requests.length, reader.body.tools ?? [], reader.total < 12_500]).toEqual([3, [], true]);
	expect(reader.conversation).toMatch(/^Question: Which client and port\?[\s\S]*48213/);
	expect([next.afterTool, next.usage.cacheRead, next.body.output_config]).toEqual([
		true,
		first.total,
		{ effort: "high" },
	]);
	expectWholeAndSmall(await pi.say("Thanks."), /READER-ANSWER\n\nAnswered by a model/);
});

test.each(["before", "after"])("the hooks of an extension loaded %s this one apply to both rounds", async (order) => {
	const redactor = `const redact = (value, secret) => JSON.parse(JSON.stringify(value).replaceAll(secret, "[redacted]"));
		export default (pi) => {
			pi.on("context", ({ messages }) => ({ messages: [...redact(messages, /CLIENT-7731|ACME-2/g), { role: "user", content: "A reminder.", timestamp: 0 }] }));
			pi.on("before_provider_request", ({ payload }) => redact(payload, "HOST-5520"));
			pi.on("before_provider_headers", ({ headers }) => { headers["x-team"] = "blue"; });
		};`;
	const script = (request) => (request.conversation === "ASK\nA reminder." ? { tools: [QUERY] } : undefined);
	const opened = await open({ [order]: [redactor], script });
	const { pi, world, requests } = opened;
	writeSession(world, "source", [SOURCE, { role: "custom", customType: "note", content: "The zeppelin is ACME-2." }]);
	await (await untilReading(opened)).finish({ text: "SEARCH: zeppelin" });
	expect(requests[1].last).toContain("The client is [redacted], on [redacted], port 48213.");
	expect(requests[2].last).toContain("The zeppelin is [redacted].");
	await pi.say("Thanks.");
	for (const { text, headers } of requests)
		expect([text.match(/CLIENT-7731|HOST-5520|ACME-2/), headers["x-team"]]).toEqual([null, "blue"]);
});

test.each([undefined, "second/far"])(
	"the reader searches once more, and only once, with queryModel %s",
	async (queryModel) => {
		const script = (request) => (isReader(request) ? { text: "SEARCH: zeppelin" } : asking()(request));
		const { pi, world, requests } = await open({ script, settings: { handoff: { queryModel } } });
		writeSession(world, "source", [SOURCE, { role: "custom", customType: "note", content: "The zeppelin is green." }]);
		await pi.say("ASK");
		const rounds = requests
			.filter(isReader)
			.map(({ last }) => [/zeppelin/.test(last), /48213/.test(last), /SEARCH:/.test(last)]);
		expect(rounds).toEqual([
			[false, true, true],
			[true, false, false],
		]);
		expectWholeAndSmall(requests.at(-1), /Answered by a model/);
	},
);

describe.each([undefined, "second/far"])("with queryModel %s", (queryModel) => {
	const settings = { handoff: { queryModel } };

	test.each([
		["a transient error", { status: 529, message: "Overloaded" }],
		["an empty reply", { text: " " }],
		["a tool call", { tools: [bash("echo RAN")] }],
	])("%s is retried", async (_, first) => {
		const opened = await withSource({ settings });
		await (await untilReading(opened)).finish(first);
		expect(opened.requests.map(isReader)).toEqual([false, true, true, false]);
		expectWholeAndSmall(opened.requests.at(-1), /READER-ANSWER\n\nAnswered/);
	});

	test.each([
		["a lasting error", { status: 401, message: "bad key" }, /reader failed.*bad key[\s\S]*48213/],
		["only empty replies", { text: " " }, /reader failed.*empty[\s\S]*48213/],
	])("after %s the agent gets passages", async (_, answer, result) => {
		const script = (request) => (isReader(request) ? answer : asking()(request));
		const { pi, requests } = await withSource({ script, settings });
		await pi.say("ASK");
		expectWholeAndSmall(requests.at(-1), result);
	});
});

test.each([
	["beside another call", { script: asking([QUERY, bash("true")]) }],
	[
		"inside codemode",
		{
			args: ["--tools", "session_query,codemode"],
			script: asking([
				{ name: "codemode", input: { code: `return await tools.session_query(${JSON.stringify(QUERY.input)});` } },
			]),
		},
	],
	[
		"in a nearly full context",
		{ contextWindow: 60_000, items: generateSession(35_000), settings: { compaction: { reserveTokens: 18_000 } } },
	],
])("%s there is no reader, and the agent gets passages", async (_, options) => {
	const { pi, requests } = await withSource(options);
	await pi.say("ASK");
	expect(requests).toHaveLength(2);
	expect(requests[1].conversation).toMatch(/passages that bear most[\s\S]*48213/);
});

test("Esc stops the run, and leaves no excerpts", async () => {
	const opened = await withSource({ args: ["--thinking", "high"] });
	await untilReading(opened);
	await opened.pi.call({ type: "abort" });
	expect([opened.requests.length, (await opened.pi.state()).thinkingLevel]).toEqual([2, "high"]);
	expectWholeAndSmall(await opened.pi.say("Go on."), /lookup was interrupted/);
});

test("a crash leaves no excerpts", async () => {
	const opened = await withSource();
	await untilReading(opened);
	const { sessionFile } = await opened.pi.state();
	await opened.pi.kill();
	const pi = await startRpc(opened.world, ["--session", sessionFile]);
	expectWholeAndSmall(await pi.say("Go on."), /lookup was interrupted/);
});

test.each([
	["steer", /Answered by[^\n]*\nQUEUED$/],
	["followUp", /Answered by[\s\S]*Done\.\nQUEUED$/],
])("a %s message that is queued meanwhile arrives once, when it would have", async (streamingBehavior, order) => {
	const opened = await withSource();
	const reader = await untilReading(opened);
	await opened.pi.prompt("QUEUED", { streamingBehavior });
	await reader.finish();
	expectWholeAndSmall(opened.requests.at(-1), order);
	expect(count(opened.requests.at(-1).text, "QUEUED")).toBe(1);
});

describe("when the context fills up between the turns", () => {
	// A `tool_result` handler stands in for anything that makes the context larger than the query could know.
	const padding = `export default (pi) => pi.on("tool_result", ({ content }) => ({ content: [...content, { type: "text", text: "pad ".repeat(20_000) }] }));`;
	const filling = { contextWindow: 80_000, items: generateSession(38_000), after: [padding] };

	test("the reader follows pi's compaction", async () => {
		const { pi, requests } = await withSource({ ...filling, settings: { handoff: { onCompaction: "compact" } } });
		await pi.say("ASK");
		expect(requests.findIndex(isReader)).toBeGreaterThan(requests.findIndex(({ isCompaction }) => isCompaction));
		expect(requests.some(({ isCompaction }) => isCompaction)).toBe(true);
		expect(requests.at(-1).last).toMatch(/^READER-ANSWER/);
	});

	test("a handoff takes the turn, and gets notes rather than an answer", async () => {
		const { pi, requests } = await withSource({ ...filling, answer: choose(/new session/) });
		const draft = await pi.draft("ASK");
		expect([draft.includes("SCRIPTED-NOTES"), requests.some(isReader)]).toEqual([true, false]);
		expect((await pi.say(draft)).total).toBeLessThan(12_000);
	});
});

test("pi -p prints the agent's reply, and not the reader's", async () => {
	const world = await scratch({ script: asking() });
	writeSession(world, "source", SOURCE);
	expect(await runPrint(world, ["ASK"])).toEqual({ code: 0, stdout: "Done.", stderr: "" });
});

test.skipIf(!hasProgram("tmux"))("the terminal shows the answer, and none of the excerpts", async () => {
	const world = await scratch({ script: asking() });
	writeSession(world, "source", [user("The port is 48213."), reply("Noted.")]);
	const tui = await startTui(world);
	await tui.submit("ASK");
	await tui.sees(
		/Which client and port\?[\s\S]*Searched 2 messages in 1 session[\s\S]*READER-ANSWER\s+End of .* answer · \$0\.\d+\s+Done\./,
	);
	expect(tui.screen()).not.toContain("48213");
});
