/** What the test files share. Everything started here is stopped when the test ends. */
import { expect, onTestFinished } from "vitest";
import { startRpc } from "./pi.ts";
import { writeSession } from "./sessions.ts";
import { createWorld, until } from "./world.ts";

export const count = (text, part) => text.split(part).length - 1;
export const choose = (pattern) => (dialog) => dialog.options.find((option) => pattern.test(option));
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

/** Hands off, and sends `text` while the notes are written. Returns the draft. */
export async function draftHolding(world, pi, command, text) {
	const writer = gate(world);
	const drafted = pi.draft(command);
	await writer.reached();
	await pi.prompt(text);
	writer.release();
	return drafted;
}

/** Has the agent make `calls`, one a turn. Returns the texts of their results. */
export async function act(world, pi, prompt, calls) {
	const [queue, from, { script }] = [[...calls], pi.events.length, world.provider];
	world.provider.script = () => (queue.length > 0 ? { tools: [queue.shift()] } : undefined);
	await pi.say(prompt);
	world.provider.script = script;
	const ends = pi.events.slice(from).filter(({ type }) => type === "tool_execution_end");
	return ends.map(({ result }) => result.content[0].text);
}

/** An extension, given as the body of its factory. */
export const extension = (body) => `export default (pi) => { ${body} };`;
export const toolsOf = (request) => request.body.tools.map(({ name }) => name);
