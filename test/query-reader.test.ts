/** A call of `session_query` within a run: beside other extensions, near the limits, and with a reader. */
import { describe, expect, test } from "vitest";
import { bash } from "./support/agents.ts";
import { count, gate, open, scratch } from "./support/fixtures.ts";
import { generateSession } from "./support/generate.ts";
import { tokens } from "./support/meter.ts";
import { reply, user, writeSession } from "./support/sessions.ts";
import { hasProgram, startTui } from "./support/tui.ts";
import { until } from "./support/world.ts";

const SOURCE = [user("The client is CLIENT-7731, on HOST-5520, port 48213."), generateSession(60_000)];
const QUERY = {
	name: "session_query",
	input: { question: "Which client and port?", sessionPath: "~/sessions/source.jsonl" },
};
const isReader = ({ last }) => last.startsWith("Question: ");

/** An agent that makes `calls` when told "ASK", and a reader that gives `answer`. */
const asking =
	(answer = { text: "READER-ANSWER" }, calls = [QUERY]) =>
	(request) => {
		if (isReader(request)) return answer;
		return request.last === "ASK" ? { tools: calls } : undefined;
	};

async function withSource(options = {}) {
	const opened = await open({ script: asking(), ...options });
	writeSession(opened.world, "source", SOURCE);
	return opened;
}

test.each(["before", "after"])("an extension loaded %s this one redacts the passages", async (order) => {
	const redactor = `const redact = (value, secret) => JSON.parse(JSON.stringify(value).replaceAll(secret, "[redacted]"));
		export default (pi) => {
			pi.on("context", ({ messages }) => ({ messages: redact(messages, "CLIENT-7731") }));
			pi.on("before_provider_request", ({ payload }) => redact(payload, "HOST-5520"));
		};`;
	const { pi, requests } = await withSource({ [order]: [redactor] });
	await pi.say("ASK");
	expect(requests).toHaveLength(2);
	expect(requests[1].last).toContain("The client is [redacted], on [redacted], port 48213.");
});

test("inside codemode the script gets the passages", async () => {
	const code = `return await tools.session_query(${JSON.stringify(QUERY.input)});`;
	const script = asking(undefined, [{ name: "codemode", input: { code } }]);
	const { pi, requests } = await withSource({ args: ["--tools", "session_query,codemode"], script });
	await pi.say("ASK");
	expect(requests[1].last).toContain("48213");
});

test.each([
	["autoPercent", { handoff: { autoPercent: 50 } }],
	["pi's own threshold", { compaction: { reserveTokens: 50_000 }, handoff: { onCompaction: "handoff" } }],
])("a lookup just below %s is shorter, and starts no handoff", async (_, settings) => {
	const { pi, requests } = await withSource({ contextWindow: 100_000, settings });
	const { total } = await pi.say("Hello.");
	await pi.say("pad ".repeat(48_000 - total));
	await pi.say("ASK");
	expect(requests.map(({ isWriter, isCompaction }) => isWriter || isCompaction)).toEqual([false, false, false, false]);
	expect([tokens(requests[3].last) < 1200, requests[3].last]).toEqual([true, expect.stringContaining("48213")]);
});

test.each([undefined, "session"])(
	"with queryModel %s, a pruner of answered results leaves this one",
	async (queryModel) => {
		const pruner = `export default (pi) => pi.on("context", ({ messages }) => {
		const answered = messages.findLastIndex(({ role }) => role === "assistant");
		const pruned = [{ type: "text", text: "[pruned]" }];
		return { messages: messages.map((each, at) => (each.role === "toolResult" && at < answered ? { ...each, content: pruned } : each)) };
	});`;
		const { pi, requests } = await withSource({ before: [pruner], settings: { handoff: { queryModel } } });
		await pi.say("ASK");
		expect(requests.at(-1).last).toMatch(queryModel ? /^READER-ANSWER/ : /48213/);
		expect((await pi.say("Thanks.")).conversation).toContain("[pruned]");
	},
);

describe.each([
	["session", "main"],
	["second/far", "far"],
])("with queryModel %s", (queryModel, model) => {
	const settings = { handoff: { queryModel } };

	test("the reader sees only the excerpts, and the agent only the answer, with its cache", async () => {
		const { pi, requests } = await withSource({ settings });
		await pi.say("ASK");
		const [first, reader, next] = requests;
		expect([requests.length, reader.body.model, reader.body.tools ?? []]).toEqual([3, model, []]);
		expect(reader.conversation).toMatch(/^Question: Which client and port\?[\s\S]*48213/);
		expect(next.last).toMatch(/^READER-ANSWER\n\nAnswered by a model/);
		expect([next.usage.cacheRead, count(next.text, "48213")]).toEqual([first.total, 0]);
	});

	test("Esc while the reader waits to retry stops the run", async () => {
		const script = asking({ status: 529, message: "Overloaded" });
		const { pi, requests } = await withSource({ script, settings: { ...settings, retry: { baseDelayMs: 600_000 } } });
		await pi.prompt("ASK");
		await until(() => requests[1]?.failed);
		await pi.call({ type: "abort" });
		expect([(await pi.state()).isStreaming, requests.length]).toEqual([false, 2]);
		expect((await pi.say("Go on.")).conversation).not.toContain("48213");
	});
});

describe("a reader's", () => {
	const settings = { handoff: { queryModel: "second/far" } };

	test.each([
		["transient error", { status: 529, message: "Overloaded" }],
		["empty reply", { text: " " }],
		["tool call", { tools: [bash("echo RAN")] }],
	])("%s is retried", async (_, first) => {
		const { pi, world, requests } = await withSource({ settings });
		const reader = gate(world, isReader);
		await Promise.all([pi.say("ASK"), reader.reached().then(() => reader.release(first))]);
		expect(requests.map(isReader)).toEqual([false, true, true, false]);
		expect(requests[3].last).toMatch(/^READER-ANSWER/);
	});

	test.each([
		["lasting error", { status: 401, message: "bad key" }, /48213[\s\S]*reader failed.*bad key/],
		["lasting silence", { text: " " }, /48213[\s\S]*reader failed.*empty/],
	])("%s leaves the agent the passages", async (_, answer, result) => {
		const { pi, requests } = await withSource({ script: asking(answer), settings });
		await pi.say("ASK");
		expect(requests.at(-1).last).toMatch(result);
	});
});

test.skipIf(!hasProgram("tmux")).each([
	[undefined, /port\?[\s\S]*48213[\s\S]*Searched 2 messages in 1 session[\s\S]*Done\./],
	["session", /port\?[\s\S]*READER-ANSWER\s+Searched 2 messages in 1 session · \$0\.\d+\s+Done\./],
])("the terminal shows the result with queryModel %s", async (queryModel, screen) => {
	const world = await scratch({ script: asking(), settings: { handoff: { queryModel } } });
	writeSession(world, "source", [user("The port is 48213."), reply("Noted.")]);
	const tui = await startTui(world);
	await tui.submit("ASK");
	await tui.sees(screen);
});
