/** The real pi over RPC and under `pi -p`. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { until } from "./world.ts";

const DIALOGS = ["select", "confirm", "input"];

/** `answer(dialog)` replies to a selector, a confirmation or an input. Returning nothing dismisses it. */
export async function startRpc(world, args = [], answer = (_dialog) => undefined) {
	const [node, ...argv] = world.command(["--mode", "rpc", ...args]);
	const child = spawn(node, argv, { cwd: world.project, env: world.env });
	const exited = once(child, "exit");
	const events = [];
	const write = (record) => child.stdin.write(`${JSON.stringify(record)}\n`);
	let [partial, stderr, lastId] = ["", "", 0];
	child.stdin.on("error", () => {});
	child.stderr.on("data", (chunk) => {
		stderr += chunk;
	});
	child.stdout.setEncoding("utf8").on("data", (chunk) => {
		const lines = chunk.split("\n");
		lines[0] = partial + lines[0];
		partial = lines.pop();
		for (const line of lines) receive({ ...JSON.parse(line), at: performance.now() });
	});
	async function receive(event) {
		events.push(event);
		if (!DIALOGS.includes(event.method)) return;
		const value = await answer(event);
		const reply = event.method === "confirm" ? { confirmed: value } : { value };
		write({ type: "extension_ui_response", id: event.id, ...(value === undefined ? { cancelled: true } : reply) });
	}
	const ofMethod = (method) => events.filter((event) => event.method === method);

	const pi = {
		events,
		notices: () => ofMethod("notify").map(({ message }) => message),
		pid: child.pid,
		dialogs: () => events.filter(({ method }) => DIALOGS.includes(method)),
		widgets: () => ofMethod("setWidget").map(({ widgetLines }) => widgetLines?.join("\n")),
		editorTexts: () => ofMethod("set_editor_text").map(({ text }) => text),
		statuses: () => ofMethod("setStatus").map(({ statusText }) => statusText),
		errors: () => events.filter(({ type }) => type === "extension_error"),
		/** The first matching event from now on. */
		next(matches, from = events.length) {
			return until(
				() => events.slice(from).find(matches),
				() => `${matches}\n${pi.notices().join("\n")}\n${JSON.stringify(pi.errors())}\n${stderr}`,
				world.timeoutMs,
			);
		},
		notice: async (pattern) =>
			(await pi.next(({ method, message }) => method === "notify" && pattern.test(message), 0)).message,
		call(command) {
			const id = `${++lastId}`;
			const reply = pi.next((event) => event.type === "response" && event.id === id);
			// A caller that kills pi does not wait for the reply.
			reply.catch(() => {});
			write({ id, ...command });
			return reply;
		},
		prompt: (message, options = {}) => pi.call({ type: "prompt", message, ...options }),
		state: async () => (await pi.call({ type: "get_state" })).data,
		idle: () => until(async () => !(await pi.state()).isStreaming),
		/** Sends a prompt, waits for its run to settle, and returns its first request. */
		async say(message, options) {
			const before = world.requests.length;
			await Promise.all([pi.next(({ type }) => type === "agent_settled"), pi.prompt(message, options)]);
			return world.requests[before];
		},
		/** Sends a prompt, and returns the draft that then appears in the editor. */
		async draft(message, options) {
			const [{ text }] = await Promise.all([
				pi.next(({ method }) => method === "set_editor_text"),
				pi.prompt(message, options),
			]);
			return text;
		},
		/** Hands off, sends the draft, and returns the successor's first request. */
		hop: async (message = "/handoff go on") => pi.say(await pi.draft(message)),
		/** Runs a command, and returns what it told the user. */
		async told(message) {
			const before = pi.notices().length;
			await pi.prompt(message);
			return pi.notices().slice(before);
		},
		async kill(signal = "SIGKILL") {
			child.kill(signal);
			await exited;
		},
	};
	world.stops.push(pi.kill);
	await pi.state();
	return pi;
}

export function runPrint(world, prompts, args = []) {
	const [node, ...argv] = world.command([...args, "-p", ...prompts]);
	return new Promise((resolve) => {
		const done = (error, stdout, stderr) =>
			resolve({ code: error?.code ?? error?.signal ?? 0, stdout: stdout.trim(), stderr });
		execFile(node, argv, { cwd: world.project, env: world.env, timeout: 80_000 }, done).stdin.end();
	});
}

/** Has the agent call one tool. Returns the result, and the requests that the tool itself made. */
export async function callTool(world, pi, name, input) {
	const { provider } = world;
	const [script, from, before] = [provider.script, pi.events.length, world.requests.length];
	provider.script = (request) => (request.last === "CALL" ? { tools: [{ name, input }] } : script(request));
	await pi.say("CALL");
	provider.script = script;
	const [start, end] = ["start", "end"].map((edge) =>
		pi.events.slice(from).find(({ type }) => type === `tool_execution_${edge}`),
	);
	return {
		text: end.result.content[0].text,
		isError: end.isError,
		ms: end.at - start.at,
		inner: world.requests.slice(before + 1, -1),
	};
}
