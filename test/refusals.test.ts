/** Providers that refuse a request for its shape or for an image, and one that is not ready at first. */
import { expect, test } from "vitest";
import { bash, busyAgent, handoffCall } from "./support/agents.ts";
import { extension, gate, IMAGE, open, scratch, started } from "./support/fixtures.ts";
import { generateSession } from "./support/generate.ts";
import { LOCAL } from "./support/llama.ts";
import { runPrint, startRpc } from "./support/pi.ts";
import { reply, tool, user, writeSession } from "./support/sessions.ts";

const api = "openai-completions";
const rolesOf = ({ body }) => body.messages.map(({ role }) => role).join(" ");
const hasImage = ({ text }) => text.includes("<image>");
const refusing =
	(isRefused, script = (_request) => undefined, status = 400) =>
	(request) =>
		isRefused(request) ? { status, message: "not acceptable" } : script(request);
const strict = (script) => refusing((request) => /(user|tool) user/.test(rolesOf(request)), script);
const failures = (requests) => requests.filter(({ failed }) => failed).map(rolesOf);

test("roles alternate through an import, the notes and a successor with an image, and the cache holds", async () => {
	const { pi, world, requests } = await started({ api, script: strict() });
	await pi.prompt(`/handoff-import ${writeSession(world, "side", generateSession(40_000))}`);
	await pi.say("Use that.", { images: [IMAGE] });
	await pi.prompt(`/handoff-import ${world.write("spec.md", "SPEC")}`);
	const first = await pi.hop();
	const second = await pi.say("More.");
	expect(failures(requests)).toEqual([]);
	expect([first.last.includes("SCRIPTED-NOTES"), second.usage.cacheRead]).toEqual([true, first.total]);
});

test.each(["new", "here"])("roles alternate in a handoff in the middle of a run, to %s", async (destination) => {
	const settings = { handoff: { onCompaction: "handoff", destination } };
	const world = await scratch({ api, contextWindow: 60_000, settings, script: strict(busyAgent(20)) });
	expect((await runPrint(world, ["WORK"])).stdout).toBe("Done.");
	expect([failures(world.requests), world.requests.some(({ isWriter }) => isWriter)]).toEqual([[], true]);
});

test("roles alternate in a relay, with its notices after tool results", async () => {
	const calls = [bash("true"), handoffCall(), bash("true"), handoffCall(), bash("true")];
	const script = strict(() => (calls.length > 0 ? { tools: [calls.shift()] } : undefined));
	const world = await scratch({ api, script });
	await runPrint(world, ["/handoff-relay --max-steps 1 Do it all."]);
	expect([failures(world.requests), calls, world.sessionFiles().length]).toEqual([[], [], 2]);
});

test("on a local server, a prompt that is still unanswered goes out with the ask, as a tool's result", async () => {
	const { pi, world, requests } = await started({ ...LOCAL, script: strict() });
	await pi.say("Hello.");
	gate(world, () => true).release({ status: 401, message: "not now" });
	await pi.say("UNANSWERED");
	await pi.draft("/handoff go on");
	expect([rolesOf(requests.at(-1)), requests.at(-1).last]).toEqual([
		"system user assistant user assistant tool",
		expect.stringMatching(/UNANSWERED[\s\S]*<goal>/),
	]);
});

test.each([400, 500])("a whole context that is refused with a %i is tried condensed", async (status) => {
	const script = refusing(({ isWriter, body }) => isWriter && body.tools?.length > 0, undefined, status);
	const { pi } = await started({ script });
	expect(await pi.draft("/handoff go on")).toContain("SCRIPTED-NOTES");
});

test.each(["--new", "--here"])("%s gets past an image that is refused, and the successor works", async (flag) => {
	const { pi, requests } = await started({ script: refusing(hasImage) });
	await pi.say("What is this?", { images: [IMAGE] });
	await pi.hop(`/handoff ${flag} go on`);
	expect([requests.at(-1).failed, requests.at(-1).text]).toEqual([
		undefined,
		expect.stringContaining("provider refused it"),
	]);
	expect((await pi.say("More.")).failed).toBeUndefined();
	expect(pi.notices().filter((notice) => notice.includes("refused an image"))).toHaveLength(1);
});

test("a successor keeps its image after an error that has another cause", async () => {
	const { pi, world } = await started();
	await pi.say("What is this?", { images: [IMAGE] });
	const draft = await pi.draft("/handoff go on");
	world.provider.script = refusing(() => true, undefined, 401);
	await pi.say(draft);
	world.provider.script = () => undefined;
	expect(hasImage(await pi.say("Again."))).toBe(true);
});

test("after /tree to any entry of a successor, no tool result is sent without its call", async () => {
	const tree = extension(`pi.registerCommand("to", { handler: (id, ctx) => ctx.navigateTree(id) })`);
	const todo = tool("todo", { action: "add" }, "Added.", { details: { todos: [{ text: "Lexer" }] } });
	const { pi, requests } = await open({ api, after: [tree], items: [user("Track it."), todo, reply("Tracked.")] });
	await pi.hop();
	await pi.prompt("/handoff --stay aside");
	const { entries } = (await pi.call({ type: "get_entries" })).data;
	const before = requests.length;
	expect(entries.some(({ message }) => message?.role === "toolResult")).toBe(true);
	for (const { id } of entries.filter(({ type }) => type.endsWith("message"))) {
		await pi.prompt(`/to ${id}`);
		await pi.say("Go on.");
	}
	expect(requests.slice(before).map(rolesOf).join()).not.toMatch(/tool|assistant assistant/);
});

test("a successor gets its model from a provider whose credentials take a moment", async () => {
	const world = await scratch();
	const { models, baseUrl, api } = world.config("/slow", "main");
	const source = `import { stream, streamSimple } from "@earendil-works/pi-ai/compat";
	export default (pi) => {
		let readyAt = 0;
		pi.on("session_before_switch", () => { globalThis.isSwitching = true; });
		if (globalThis.isSwitching) { readyAt = Infinity; pi.on("session_start", () => { readyAt = Date.now() + 400; }); }
		const whenReady = (value) => async () => (Date.now() < readyAt ? undefined : value);
		pi.registerProvider({
			id: "slow", name: "Slow", stream, streamSimple,
			getModels: () => [${JSON.stringify({ ...models[0], baseUrl, api, provider: "slow" })}],
			auth: { apiKey: { name: "Slow", check: whenReady({ type: "api_key" }), resolve: whenReady({ auth: { apiKey: "none" } }) } },
		});
	};`;
	const pi = await startRpc(world, ["-e", world.write("slow.ts", source), "--model", "slow/main"]);
	await pi.say("Start.");
	await pi.draft("/handoff go on");
	expect([(await pi.state()).model.provider, pi.notices().join()]).toEqual([
		"slow",
		expect.not.stringContaining("credentials"),
	]);
});
