/** What the test files share. Everything started here is stopped when the test ends. */
import { expect, onTestFinished } from "vitest";
import { startRpc } from "./pi.ts";
import { writeSession } from "./sessions.ts";
import { createWorld, until } from "./world.ts";

export const count = (text, part) => text.split(part).length - 1;
export const choose = (pattern) => (dialog) => dialog.options.find((option) => pattern.test(option));
export const handoffCall = (input = {}) => ({
	name: "handoff",
	input: { goal: "go on", notes: "AGENT-NOTES", ...input },
});
export const bash = (command) => ({ name: "bash", input: { command } });
export const IMAGE = {
	type: "image",
	mimeType: "image/png",
	data: "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
};
export const KEY = `sk-ant-api03-${"Zx9Qw".repeat(19)}`;
export const VETO_ONCE = `let vetoed; export default (pi) => pi.on("session_before_switch", () => (vetoed ? undefined : ((vetoed = true), { cancel: true })));`;

export async function scratch(options) {
	const world = await createWorld(options);
	onTestFinished(() => world.close());
	return world;
}

/** pi over RPC, on a session made of `items` if there are any. The test fails on any extension error. */
export async function open({ items, args = [], answer, ...options } = {}) {
	const world = await scratch(options);
	const file = items && writeSession(world, "parent", items);
	const pi = await startRpc(world, [...(file ? ["--session", file] : []), ...args], answer);
	onTestFinished(() => expect(pi.errors()).toEqual([]));
	return { world, pi, file, requests: world.requests };
}

/** As `open`, after one exchange. */
export async function started(options) {
	const opened = await open(options);
	await opened.pi.say("Start on the parser.");
	return { ...opened, parent: await opened.pi.state() };
}

/** Makes the next matching request wait until `release` is called with its reply. */
export function gate(world, matches = (request) => request.isWriter) {
	const { script } = world.provider;
	const { promise, resolve } = Promise.withResolvers();
	let isReached = false;
	world.provider.script = (request) => {
		if (isReached || !matches(request)) return script(request);
		isReached = true;
		return promise;
	};
	return { reached: () => until(() => isReached), release: resolve };
}

/** An agent that, told "WORK", runs `steps` commands with 7,500 tokens of output each. */
export function busyAgent(steps, otherwise = (_request) => undefined) {
	let done = 0;
	return (request) => {
		if (!/^WORK|END-OF-STEP\s*$/.test(request.last)) return otherwise(request);
		if (done++ >= steps) return { text: "ALL-DONE" };
		return {
			tools: [bash(`seq -f 'step ${done} line %g of a long and noisy build log ......' 600; echo END-OF-STEP`)],
		};
	};
}
