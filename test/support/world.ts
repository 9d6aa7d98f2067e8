/** A scratch home, project and provider for the real pi. `PI_CLI` names another pi to test against. */
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PRICE } from "./meter.ts";
import { startProvider } from "./provider.ts";

export const PACKAGE = join(import.meta.dirname, "../..");
export const PI_PACKAGE = join(PACKAGE, "node_modules/@earendil-works/pi-coding-agent");
const CLI = process.env.PI_CLI ?? join(PI_PACKAGE, "dist/bundle/cli.js");

export async function until(probe, what = probe.toString(), timeoutMs = 30_000) {
	for (const end = Date.now() + timeoutMs; Date.now() < end; await sleep(3)) {
		const value = await probe();
		if (value) return value;
	}
	throw new Error(`Timed out waiting for ${typeof what === "function" ? what() : what}`);
}

export const entriesOf = (file) =>
	readFileSync(file, "utf8")
		.trim()
		.split("\n")
		.map((line) => JSON.parse(line));

/** `before` and `after` are the sources of other extensions, loaded before and after the package. */
export async function createWorld({
	packages = [PACKAGE],
	before = [],
	after = [],
	settings = {},
	model = {},
	api = "anthropic-messages",
	runtime = process.execPath,
	...options
} = {}) {
	const root = realpathSync(mkdtempSync(join(tmpdir(), "pi-handoff-")));
	const [home, project, sessions] = ["agent", "project", "sessions"].map((name) => join(root, name));
	for (const folder of [home, project, sessions]) mkdirSync(folder);
	const provider = await startProvider(options);
	const write = (path, text, mode) => {
		mkdirSync(dirname(join(root, path)), { recursive: true });
		writeFileSync(join(root, path), text, { mode });
		return join(root, path);
	};
	const config = (path, ...ids) => ({
		baseUrl: provider.url + path,
		api,
		apiKey: "none",
		models: ids.map((id) => ({
			id,
			name: id,
			reasoning: true,
			input: ["text", "image"],
			cost: PRICE,
			contextWindow: provider.contextWindow,
			maxTokens: 32_000,
			promptCache: { short: 300 },
			compat: api === "anthropic-messages" ? { forceAdaptiveThinking: true } : undefined,
			...model,
		})),
	});
	write(
		"agent/models.json",
		JSON.stringify({ providers: { scripted: config("", "main", "other"), second: config("/second", "far") } }),
	);
	const defaults = {
		defaultProvider: "scripted",
		defaultModel: "main",

		cacheWarming: "off",
		// pi 1.9.1 opens its first session with an animation that takes the keys.
		radiusIntroShown: true,

		retry: { baseDelayMs: 5 },
	};
	write("agent/settings.json", JSON.stringify({ ...defaults, ...settings }, null, "\t"));
	const files = (sources, name) => sources.map((source, at) => write(`${name}-${at}.ts`, source));
	const extensions = [...files(before, "before"), ...packages, ...files(after, "after")];
	const stops = [provider.stop];
	return {
		root,
		home,
		project,
		sessions,
		provider,
		requests: provider.requests,
		config,
		write,
		stops,
		env: {
			PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
			HOME: root,
			LANG: "C.UTF-8",
			PI_OFFLINE: "1",
			PI_CODING_AGENT_DIR: home,
		},
		cli: [process.execPath, CLI],
		command: (args) => [
			runtime,
			CLI,
			"--session-dir",
			sessions,
			...extensions.flatMap((path) => ["-e", path]),
			...args,
		],
		sessionFiles: () =>
			readdirSync(sessions)
				.sort()
				.map((name) => join(sessions, name)),
		async close() {
			for (const stop of stops.reverse()) await stop();
			rmSync(root, { recursive: true, force: true, maxRetries: 5 });
		},
	};
}
