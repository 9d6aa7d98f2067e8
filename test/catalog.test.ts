/** Models of pi's own catalog, with their real flags and wire formats. Only the address is the scripted provider's. */
import { expect, test } from "vitest";
import { bash } from "./support/agents.ts";
import { act, scratch } from "./support/fixtures.ts";
import { startRpc } from "./support/pi.ts";

const claims = { "https://api.openai.com/auth": { chatgpt_account_id: "none" } };
/** Codex reads an account from its key. */
const KEY = `none.${btoa(JSON.stringify(claims))}.none`;
const PROMPT = "a coding agent harness";
const MODELS = [
	"anthropic/claude-opus-5-5",
	"anthropic/claude-haiku-4-5",
	"openai/gpt-5.5",
	"openai/gpt-6.2-sol",
	"openai-codex/gpt-6.2-sol",
	"amazon-bedrock/us.anthropic.claude-opus-5-5",
	"mistral/mistral-medium-latest",
];

/** Skips the test on a pi whose catalog lacks the model. */
async function openModel(name, skip) {
	const [provider, id] = name.split("/");
	const world = await scratch({
		contextWindow: 1_000_000,
		settings: { transport: "sse", compaction: { enabled: false } },
	});
	const providers = { scripted: world.config("", "main"), [provider]: { baseUrl: world.provider.url, apiKey: KEY } };
	world.write("agent/models.json", JSON.stringify({ providers }));
	Object.assign(world.env, {
		AWS_BEDROCK_FORCE_HTTP1: "1",
		AWS_EC2_METADATA_DISABLED: "true",
		AWS_REGION: "us-east-1",
	});
	const pi = await startRpc(world);
	const { success } = await pi.call({ type: "set_model", provider, modelId: id });
	if (!success && process.env.PI_CLI) skip();
	expect((await pi.state()).model).toMatchObject({ id, baseUrl: world.provider.url });
	await pi.call({ type: "set_thinking_level", level: "high" });
	return { world, pi, requests: world.requests };
}

function systemPromptOf({ body }) {
	const turns = body.messages ?? body.input;
	return JSON.stringify([
		body.system,
		body.instructions,
		turns.slice(
			0,
			turns.findIndex(({ role }) => role === "user"),
		),
	]);
}

test.for(MODELS)("%s: cached notes, and a successor that starts with its system prompt", async (name, { skip }) => {
	const { world, pi, requests } = await openModel(name, skip);
	for (const command of ["/handoff go on", "/handoff --here go on"]) {
		await act(world, pi, `Read this. ${"lorem ipsum ".repeat(10_000)}`, [bash("echo OUTPUT")]);
		const draft = await pi.draft(command);
		const notes = requests.at(-1);
		const first = await pi.say(draft);
		expect(notes.usage.cacheRead).toBeGreaterThan(30_000);
		expect([systemPromptOf(first), first.last]).toEqual([
			expect.stringContaining(PROMPT),
			expect.stringContaining("SCRIPTED-NOTES"),
		]);
		expect([first.total < 20_000, first.url, first.body.model]).toEqual([true, notes.url, notes.body.model]);
		// A few hundred tokens of notes need no more, and the work that follows is not held to that.
		const limits = [notes, first].map(
			({ body }) => body.max_tokens ?? body.max_output_tokens ?? body.inferenceConfig?.maxTokens,
		);
		if (limits[1]) expect(limits.map((limit) => limit < 20_000)).toEqual([true, false]);
	}
	expect([requests.length, pi.errors()]).toEqual([8, []]);
});

test.for([
	["amazon-bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0", 180_000, false],
	["amazon-bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0", 150_000, true],
	["anthropic/claude-haiku-4-5", 180_000, false],
])(
	"%s, whose thinking budget shrinks near a full window, is warm at %i tokens: %s",
	async ([name, size, isWarm], { skip }) => {
		const { pi, requests } = await openModel(name, skip);
		await pi.say("abc ".repeat(size));
		await pi.draft("/handoff go on");
		const { total, usage } = requests.at(-1);
		expect([total > size, total - usage.cacheRead < 25_000]).toEqual([isWarm, true]);
	},
);
