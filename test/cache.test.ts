/** Whether the notes are written on the full context, and how long the writer may think. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { extension, gate, open, started } from "./support/fixtures.ts";
import { generateSession } from "./support/generate.ts";
import { LOCAL } from "./support/llama.ts";
import { startRpc } from "./support/pi.ts";
import { assistant, reply, user, writeSession } from "./support/sessions.ts";
import { until } from "./support/world.ts";

const LONG = generateSession(60_000);
const HIGH = ["--thinking", "high"];
const isFull = (request) => request.total > 60_000;
const effortOf = ({ body }) => body.output_config?.effort ?? "off";

async function writerRequest({ pi, requests }) {
	await pi.draft("/handoff go on");
	return requests.at(-1);
}

async function isFullOnResume(options, usage, minutes, id = "main") {
	const last = { ...reply("Done."), model: id, usage: { ...assistant([]).usage, ...usage, totalTokens: 64_000 } };
	const items = [
		LONG,
		user("Next."),
		{ type: "message", message: { ...last, timestamp: Date.now() - minutes * 60_000 } },
	];
	const { pi, world } = await open(options);
	await pi.say("Hello.");
	const system = (await pi.call({ type: "get_messages" })).data.messages.find(({ role }) => role === "system");
	const file = writeSession(world, "old", [system, items]);
	const resumed = await startRpc(world, ["--session", file, "--model", `scripted/${id}`]);
	return isFull(await writerRequest({ pi: resumed, requests: world.requests }));
}

const toggled = (hook) =>
	extension(`let isOn = false; pi.registerCommand("toggle", { handler: async () => { isOn = true; } }); ${hook}`);
test.each([
	[
		"a new section",
		`pi.on("before_agent_start", (event) => { if (isOn) event.systemPromptOptions.sections.mode = "On."; })`,
	],
	["a forced prompt", `pi.on("before_agent_start", () => ({ systemPrompt: isOn ? "On." : "Off." }))`],
	[
		"a message that a hook now removes",
		`pi.on("context", ({ messages }) => ({ messages: isOn ? messages.slice(1) : messages }))`,
	],
])("%s makes the cache cold, and the same extension unchanged does not", async (_name, hook) => {
	const opened = await started({ items: LONG, after: [toggled(hook)] });
	await opened.pi.prompt("/handoff --stay aside");
	expect(isFull(opened.requests[1])).toBe(true);
	await opened.pi.prompt("/toggle");
	expect(isFull(await writerRequest(opened))).toBe(false);
});

test.each([
	["read nearly all from the cache", { input: 500, cacheRead: 63_500 }, 1, "main", true],
	["read 1,024 tokens from the cache", { input: 63_000, cacheRead: 1024 }, 1, "main", false],
	["came 20 minutes ago", { input: 500, cacheRead: 63_500 }, 20, "gpt-5.5", false],
	["came 20 minutes ago from a later OpenAI model", { input: 500, cacheRead: 63_500 }, 20, "gpt-5.10", true],
])("a resumed session whose last reply %s", async (_name, usage, minutes, id, expected) => {
	const options = { api: "openai-completions", model: { id, promptCache: undefined } };
	expect(await isFullOnResume(options, usage, minutes, id)).toBe(expected);
});

test("a local server, which charges nothing and reports no cache, keeps its prefix", async () => {
	const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
	const opened = await started({ items: LONG, api: "openai-completions", model: { cost } });
	expect([opened.requests[0].usage.cacheRead, isFull(await writerRequest(opened))]).toEqual([0, true]);
});

test.each([
	["reports its cache", { cacheRead: 63_500 }, 20, true],
	["reports its cache", { cacheRead: 63_500 }, 600, false],
	["reports none", { input: 63_500 }, 20, false],
	["reports writes, as a proxy for a hosted model does,", { cacheRead: 63_000, cacheWrite: 500 }, 20, false],
])("a local server that %s (%j), after %i minutes, is warm: %s", async (_name, usage, minutes, expected) => {
	expect(await isFullOnResume(LOCAL, usage, minutes)).toBe(expected);
});

test("cold notes get no long think, warm ones keep the level, and the work always does", async () => {
	const cold = await open({ items: LONG, args: HIGH });
	const first = await cold.pi.hop();
	await cold.pi.prompt("/handoff --back");
	expect([effortOf(cold.requests[0]), effortOf(first), (await cold.pi.state()).thinkingLevel]).toEqual([
		"off",
		"high",
		"high",
	]);
	expect(effortOf(await writerRequest(await started({ items: LONG, args: HIGH })))).toBe("high");
});

test("a model that keeps its cache across levels writes warm notes at its lowest", async () => {
	const model = { compat: { forceAdaptiveThinking: true, supportsMidConvoEffort: true } };
	const request = await writerRequest(await started({ items: LONG, args: HIGH, model }));
	expect([isFull(request), JSON.stringify(request.body.messages.slice(-2))]).toEqual([
		true,
		expect.stringContaining('"effort":"low"'),
	]);
});

test("a named writer thinks as little as it can, unless a level is named", async () => {
	const { pi, requests } = await started({ args: HIGH, model: { thinkingLevelMap: { off: null } } });
	for (const writer of ["second/far", "second/far:medium"]) await pi.prompt(`/handoff --stay --writer ${writer}`);
	expect(requests.slice(1).map(effortOf)).toEqual(["low", "medium"]);
});

test("a named writer that never answers ends at pi's timeout", async () => {
	const { pi, world } = await started({ settings: { httpIdleTimeoutMs: 300, retry: { enabled: false } } });
	gate(world);
	expect(await pi.told("/handoff --writer second/far go on")).toEqual([
		expect.stringMatching(/^Handoff failed.*time/i),
	]);
});

test.each(["while the level is lowered", "while the notes stream"])(
	"kill -9 %s leaves the user's level",
	async (moment) => {
		const pause = `import { writeFileSync } from "node:fs";
		export default (pi) => pi.on("context", () => new Promise(() => writeFileSync("paused", "")));`;
		const isEarly = moment.includes("lowered");
		const { pi, world, file } = await open({ items: LONG, before: isEarly ? [pause] : [] });
		await pi.call({ type: "set_thinking_level", level: "high" });
		const writer = gate(world);
		pi.prompt("/handoff go on");
		await (isEarly ? until(() => existsSync(join(world.project, "paused"))) : writer.reached());
		await pi.kill();
		expect((await (await startRpc(world, ["--session", file])).state()).thinkingLevel).toBe("high");
	},
);
