/** A real llama-server behind the scripted provider. It renders and reads each request; the reply is still scripted. */
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { tinyModel } from "./tiny-model.ts";
import { until } from "./world.ts";

const PROGRAM = process.env.LLAMA_SERVER ?? "llama-server";
export const hasLlama = () => spawnSync(PROGRAM, ["--version"]).status === 0;

/** The options of a world whose model is declared as pi declares one of llama.cpp. */
export const LOCAL = {
	api: "openai-completions",
	model: {
		cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
		promptCache: undefined,
		compat: {
			supportsStore: false,
			supportsDeveloperRole: false,
			supportsReasoningEffort: false,
			maxTokensField: "max_tokens",
		},
	},
};

/** `showsThinking` is a condition on the message `m`, which stands at `loop.index0`. */
const chat = (showsThinking) => `{%- if tools %}<|im_start|>tools
{{ tools | tojson }}<|im_end|>{% endif %}
{%- for m in messages %}<|im_start|>{{ m.role }}
{% if m.role == "assistant" and ${showsThinking} %}<think>{{ m.reasoning_content or "" }}</think>{% endif %}{{ m.content or "" }}
{%- for call in m.tool_calls or [] %}<tool_call>{{ call.function | tojson }}</tool_call>{% endfor %}<|im_end|>
{%- endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}`;

export const TEMPLATES = {
	plain: chat("true"),
	/** User messages have to alternate with replies that call no tool, as for Ministral and Devstral. */
	alternating: `{%- set turn = namespace(role="user") %}
{%- for m in messages if m.role == "user" or (m.role == "assistant" and not m.tool_calls) %}
{%- if m.role != turn.role %}{{ raise_exception("Roles must alternate.") }}{% endif %}
{%- set turn.role = "assistant" if m.role == "user" else "user" %}
{%- endfor %}${chat("true")}`,
	/** Only replies since the last user message keep their thinking, as for Qwen3 and gpt-oss. */
	rerendering: `{%- set last = namespace(user=0) %}
{%- for m in messages %}{% if m.role == "user" %}{% set last.user = loop.index0 %}{% endif %}{% endfor %}${chat("loop.index0 > last.user")}`,
};

async function freePort() {
	const server = createServer();
	await once(server.listen(0, "127.0.0.1"), "listening");
	const { port } = server.address();
	await once(server.close(), "close");
	return port;
}

/** Starts with an empty cache. The model's vocabulary is made from `sample`, once in each world. */
export async function startLlama(world, template, sample) {
	const [port, model] = [await freePort(), join(world.root, "tiny.gguf")];
	if (!existsSync(model)) world.write("tiny.gguf", tinyModel(sample));
	const options = {
		"--host": "127.0.0.1",
		"--port": port,
		"--model": model,
		"--chat-template-file": world.write("chat.jinja", TEMPLATES[template]),
		"--slot-save-path": world.root,
		"--ctx-size": world.provider.contextWindow,
		"--threads": 1,
		"--parallel": 1,
	};
	const child = spawn(PROGRAM, [...Object.entries(options).flat(), "--jinja", "--offline"].map(String), {
		stdio: "ignore",
	});
	const exited = once(child, "exit");
	const call = (path, body) =>
		fetch(`http://127.0.0.1:${port}${path}`, body && { method: "POST", body: JSON.stringify(body) });
	const llama = {
		/** Resolves to the usage and the time of the prefill, or to a refusal. */
		async prefill(body) {
			// A random token may be half a character, which the server reports as an error.
			const limits = { logit_bias: [["a", 100]], stream: false, max_tokens: 1, stream_options: undefined };
			const response = await call("/v1/chat/completions", { ...body, ...limits });
			const { error, timings } = await response.json();
			if (error) return { status: response.status, message: error.message };
			return { usage: { input: timings.prompt_n, cacheRead: timings.cache_n, cacheWrite: 0 }, ms: timings.prompt_ms };
		},
		/** `action` is "save" or "restore". */
		async cache(action, filename) {
			const response = await call(`/slots/0?action=${action}`, { filename });
			if (!response.ok) throw new Error(await response.text());
		},
		async stop() {
			child.kill("SIGKILL");
			await exited;
		},
	};
	world.stops.push(llama.stop);
	await until(
		() =>
			call("/health").then(
				({ ok }) => ok,
				() => false,
			),
		"llama-server to start",
	);
	world.provider.upstream = llama.prefill;
	return llama;
}
