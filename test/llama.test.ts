/** On a real llama-server. `LLAMA_SERVER` names the program, if it is not on the path. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bash, handoffCall } from "./support/agents.ts";
import { act, open } from "./support/fixtures.ts";
import { hasLlama, LOCAL, startLlama } from "./support/llama.ts";
import { reply, user, writeSession } from "./support/sessions.ts";
import { PI_PACKAGE } from "./support/world.ts";

/** With these words in its vocabulary, the model reads the system prompt sooner. */
const SAMPLE = readFileSync(join(PI_PACKAGE, "docs/extensions.md"), "utf8");
const LOG = bash("seq -f 'line %g of the log' 60");

async function openLocal(template, options) {
	const opened = await open({ ...LOCAL, contextWindow: 64_000, ...options });
	const llama = await startLlama(opened.world, template, SAMPLE);
	return { ...opened, llama, refusals: () => opened.requests.flatMap(({ prefill }) => prefill.message ?? []) };
}

describe.skipIf(!hasLlama())("llama-server", () => {
	test("a template that wants roles to alternate takes imports, notes, successors and relays", async () => {
		const { world, pi, llama, requests, refusals } = await openLocal("alternating");
		const twice = { messages: ["a", "b"].map((content) => ({ role: "user", content })) };
		expect((await llama.prefill(twice)).message).toContain("Roles must alternate");

		await pi.prompt(`/handoff-import ${writeSession(world, "side", [user("Which port?"), reply("48213")])}`);
		await act(world, pi, "Use that.", [bash("true")]);
		for (const command of ["/handoff go on", "/handoff --here go on"])
			expect((await pi.hop(command)).last).toContain("SCRIPTED-NOTES");

		const calls = [bash("true"), handoffCall(), bash("true"), handoffCall(), bash("true")];
		world.provider.script = () => (calls.length > 0 ? { tools: [calls.shift()] } : undefined);
		await pi.prompt("/handoff-relay --max-steps 1 Do it all.");
		await expect.poll(() => calls.length === 0 && requests.at(-1).ms > 0, { timeout: 60_000 }).toBe(true);
		expect(refusals()).toEqual([]);
	});

	test("a template that renders the last run anew does not read it again for the notes", async () => {
		const { world, pi, requests, refusals } = await openLocal("rerendering");
		await act(world, pi, "Work.", [LOG, LOG]);
		const { input, cacheRead } = requests.at(-1).usage;
		await pi.prompt("/handoff --stay aside");
		expect(requests.at(-1).usage.cacheRead).toBeGreaterThanOrEqual(input + cacheRead);
		// The template does what it is here for.
		expect((await pi.say("Next.")).usage.cacheRead).toBeLessThan(requests[1].usage.cacheRead + 100);
		expect(refusals()).toEqual([]);
	});

	test("a small window full of logs keeps its cache for the notes, and a transcript of it is shorter", async () => {
		const settings = { compaction: { enabled: false } };
		const { world, pi, requests } = await openLocal("alternating", { contextWindow: 32_768, settings });
		const sizeOf = ({ usage }) => usage.input + usage.cacheRead;
		const isFull = () => requests.length > 1 && sizeOf(requests.at(-2)) > 24_000;
		world.provider.script = ({ isWriter }) => (isWriter || isFull() ? undefined : { tools: [LOG] });
		await pi.say("Work.");
		const context = sizeOf(requests.at(-1));
		expect(context).toBeGreaterThan(24_768);
		await pi.prompt("/handoff --stay aside");
		expect(requests.at(-1).usage.cacheRead).toBeGreaterThanOrEqual(context);

		await pi.say("Next.");
		await pi.prompt("/handoff --stay --template thorough another");
		expect(requests.at(-1).last).toContain("<transcript>");
		expect(sizeOf(requests.at(-1))).toBeLessThan(context * 0.6);
	});
});
