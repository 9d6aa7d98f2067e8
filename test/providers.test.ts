import { expect, test } from "vitest";
import { busyAgent } from "./support/agents.ts";
import { choose, open, scratch, started } from "./support/fixtures.ts";
import { generateSession } from "./support/generate.ts";
import { callTool, startRpc } from "./support/pi.ts";
import { PACKAGE } from "./support/world.ts";

const settings = { handoff: { queryModel: "session" } };

async function mainFlow(world, pi) {
	await pi.say("The staging port is 48213.");
	expect((await pi.hop()).last).toContain("SCRIPTED-NOTES");
	const [reader] = (await callTool(world, pi, "session_query", { question: "Which staging port?" })).inner;
	expect(reader.text).toContain("48213");
	expect(pi.errors()).toEqual([]);
}

test("the OpenAI-compatible wire: a cached handoff, a query and the offer", async () => {
	const api = "openai-completions";
	const { world, pi, requests } = await open({ api, settings, items: generateSession(100_000) });
	// This wire shows that it caches only from the second request on.
	await pi.say("Hello.");
	await mainFlow(world, pi);
	expect(requests[2].usage.cacheRead / requests[2].total).toBeGreaterThan(0.97);
	const offered = await open({ api, contextWindow: 60_000, script: busyAgent(20), answer: choose(/new session/) });
	expect(await offered.pi.draft("WORK")).toContain("SCRIPTED-NOTES");
});

test("session text goes only to the session's provider, unless the user names another", async () => {
	const { world, pi, requests } = await started({ settings });
	await mainFlow(world, pi);
	expect(requests.filter(({ url }) => url.startsWith("/second"))).toEqual([]);
	await pi.draft("/handoff --writer second/far:low go on");
	expect(requests.at(-1).url).toMatch(/^\/second/);
});

async function withProvider(source) {
	const packages = [PACKAGE];
	const world = await scratch({ packages, settings });
	const extension = world.write("provider.ts", source(world));
	return { world, start: () => startRpc(world, ["-e", extension, "--model", "plugin/main"]) };
}

test("a provider that an extension registers", async () => {
	const { world, start } = await withProvider(
		({ config }) =>
			`export default (pi) => pi.registerProvider("plugin", ${JSON.stringify(config("/plugin", "main"))});`,
	);
	await mainFlow(world, await start());
	expect(world.requests.every(({ url }) => url.startsWith("/plugin"))).toBe(true);
});

test("a provider whose login supplies the URL and headers", async () => {
	const { world, start } = await withProvider(
		({ config }) => `export default (pi) => pi.registerProvider("plugin", {
			...${JSON.stringify({ ...config("/wrong", "main"), apiKey: undefined })},
			oauth: {
				name: "Plugin", login: async () => ({}), refreshToken: async (login) => login, getApiKey: (login) => login.access,
				modifyModels: (models, login) => models.map((model) => (model.provider === "plugin" ? { ...model, baseUrl: login.url } : model)),
			},
			authHeader: true,
		});`,
	);
	const login = {
		type: "oauth",
		access: "from-login",
		refresh: "r",
		expires: Date.now() + 3_600_000,
		url: `${world.provider.url}/login`,
	};
	world.write("agent/auth.json", JSON.stringify({ plugin: login }));
	await mainFlow(world, await start());
	expect(new Set(world.requests.map(({ url, headers }) => `${url.split("/")[1]} ${headers.authorization}`))).toEqual(
		new Set(["login Bearer from-login"]),
	);
});
