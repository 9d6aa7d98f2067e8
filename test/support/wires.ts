/** The protocols that the scripted provider speaks: how each lays out a request, and streams a reply. */
import { crc32 } from "node:zlib";

export function wireOf(url) {
	if (url.includes("chat/completions")) return openai;
	if (url.endsWith("/responses")) return responses;
	return url.endsWith("/converse-stream") ? bedrock : anthropic;
}

const frame = (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));

function textOf(block) {
	if (block.type === "tool_result") return blocksOf(block.content).map(textOf).join("\n");
	if (block.type === "tool_use") return `${block.name} ${JSON.stringify(block.input)}`;
	if (block.type?.includes("image")) return "<image>";
	return block.text ?? block.thinking ?? JSON.stringify({ ...block, cache_control: undefined });
}

const anthropic = {
	frame,
	blocks(body) {
		const thinking = JSON.stringify([body.thinking, body.output_config]);
		const block = (role, key) => (each) => ({
			role: each.type === "tool_result" ? "tool" : role,
			key: body.model + key,
			text: textOf(each),
			cached: Boolean(each.cache_control),
		});
		return [
			...[...(body.tools ?? []), ...blocksOf(body.system)].map(block("system", "")),
			...body.messages.flatMap(({ role, content }) => blocksOf(content).map(block(role, role + thinking))),
		];
	},

	*events(reply, chunks, usage, id) {
		const input = {
			input_tokens: usage.input,
			cache_read_input_tokens: usage.cacheRead,
			cache_creation_input_tokens: usage.cacheWrite,
		};
		yield {
			type: "message_start",
			message: { id, role: "assistant", content: [], usage: { ...input, output_tokens: 0 } },
		};
		const parts = [
			reply.thinking && [{ type: "thinking", thinking: "" }, [{ type: "thinking_delta", thinking: reply.thinking }]],
			reply.text && [{ type: "text", text: "" }, chunks.map((text) => ({ type: "text_delta", text }))],
			...(reply.tools ?? []).map(({ name, input }, at) => [
				{ type: "tool_use", id: `${id}_${at}`, name, input: {} },
				[{ type: "input_json_delta", partial_json: JSON.stringify(input) }],
			]),
		];
		for (const [index, [content_block, deltas]] of parts.filter(Boolean).entries()) {
			yield { type: "content_block_start", index, content_block };
			for (const delta of deltas) yield { type: "content_block_delta", index, delta };
			yield { type: "content_block_stop", index };
		}
		if (reply.drop) return;
		const stop_reason = reply.stop ?? (reply.tools ? "tool_use" : "end_turn");
		yield { type: "message_delta", delta: { stop_reason }, usage: { ...input, output_tokens: usage.output } };
		yield { type: "message_stop" };
	},
};

/** Mistral's differs too little to need its own. */
const openai = {
	frame,
	/** This provider caches every prefix unasked. */
	blocks: (body) => [
		{ role: "system", key: body.model, text: JSON.stringify(body.tools ?? []), cached: true },
		...body.messages.map(({ role, content, tool_calls }) => ({
			role: role === "developer" ? "system" : role,
			key: role,
			text: blocksOf(content).map(textOf).join("\n") + (tool_calls ? JSON.stringify(tool_calls) : ""),
			cached: true,
		})),
	],

	*events(reply, chunks, usage, id) {
		const chunk = (delta, finish_reason = null) => ({ id, choices: [{ index: 0, delta, finish_reason }] });
		if (reply.thinking) yield chunk({ reasoning_content: reply.thinking });
		for (const content of chunks) yield chunk({ content });
		for (const [index, { name, input }] of (reply.tools ?? []).entries()) {
			const call = {
				index,
				id: `${id}_${index}`,
				type: "function",
				function: { name, arguments: JSON.stringify(input) },
			};
			yield chunk({ tool_calls: [call] });
		}
		yield {
			...chunk({}, reply.stop ? "length" : reply.tools ? "tool_calls" : "stop"),
			usage: {
				prompt_tokens: usage.input + usage.cacheRead + usage.cacheWrite,
				completion_tokens: usage.output,
				prompt_tokens_details: { cached_tokens: usage.cacheRead },
			},
		};
	},
};

/** OpenAI's Responses API, and Codex. */
const responses = {
	frame,
	blocks: (body) =>
		[{ role: "system", content: JSON.stringify(body.tools ?? []) + (body.instructions ?? "") }, ...body.input].map(
			(item) => ({
				role: item.output
					? "tool"
					: (item.role ?? (item.call_id ? "assistant" : "system")).replace("developer", "system"),
				key: body.model + JSON.stringify(body.reasoning),
				text: blocksOf(item.content ?? item.output ?? JSON.stringify(item))
					.map(textOf)
					.join("\n"),
				cached: true,
			}),
		),

	*events(reply, _chunks, usage, id) {
		const output = [
			...(reply.text
				? [
						{
							type: "message",
							id: `msg_${id}`,
							role: "assistant",
							content: [{ type: "output_text", text: reply.text }],
						},
					]
				: []),
			...(reply.tools ?? []).map(({ name, input }, at) => ({
				type: "function_call",
				id: `fc_${id}_${at}`,
				call_id: `${id}_${at}`,
				name,
				arguments: JSON.stringify(input),
			})),
		];
		for (const [output_index, item] of output.entries()) {
			for (const step of ["added", "done"]) yield { type: `response.output_item.${step}`, output_index, item };
		}
		const counted = {
			input_tokens: usage.input + usage.cacheRead + usage.cacheWrite,
			output_tokens: usage.output,
			input_tokens_details: { cached_tokens: usage.cacheRead },
		};
		yield { type: "response.completed", response: { id, status: "completed", output, usage: counted } };
	},
};

const uint32 = (value) => Buffer.from(Uint32Array.of(value).buffer).reverse();
const withChecksum = (...parts) => Buffer.concat([...parts, uint32(crc32(Buffer.concat(parts)))]);

const bedrock = {
	/** AWS's binary event stream. A header is its name, the type 7 for a string, and its value. */
	frame([name, data]) {
		const fields = Object.entries({ ":message-type": "event", ":event-type": name });
		const headers = Buffer.from(
			fields
				.map(
					([key, value]) =>
						`${String.fromCharCode(key.length)}${key}${String.fromCharCode(7, 0, value.length)}${value}`,
				)
				.join(""),
		);
		const payload = Buffer.from(JSON.stringify(data));
		return withChecksum(
			withChecksum(uint32(16 + headers.length + payload.length), uint32(headers.length)),
			headers,
			payload,
		);
	},

	blocks({ toolConfig, system = [], messages, additionalModelRequestFields }) {
		const turns = [{ role: "system", content: [...(toolConfig?.tools ?? []), ...system] }, ...messages];
		return turns.flatMap(({ role, content }) =>
			content.flatMap((block, at) =>
				block.cachePoint
					? []
					: {
							role: block.toolResult ? "tool" : role,
							key: role === "system" ? "" : role + JSON.stringify(additionalModelRequestFields),
							text: block.text ?? block.toolResult?.content.map(textOf).join("\n") ?? JSON.stringify(block),
							cached: Boolean(content[at + 1]?.cachePoint),
						},
			),
		);
	},

	*events(reply, chunks, usage, id) {
		yield ["messageStart", { role: "assistant" }];
		for (const text of chunks) yield ["contentBlockDelta", { contentBlockIndex: 0, delta: { text } }];
		for (const [at, { name, input }] of (reply.tools ?? []).entries()) {
			const contentBlockIndex = at + 1;
			yield ["contentBlockStart", { contentBlockIndex, start: { toolUse: { toolUseId: `${id}_${at}`, name } } }];
			yield ["contentBlockDelta", { contentBlockIndex, delta: { toolUse: { input: JSON.stringify(input) } } }];
			yield ["contentBlockStop", { contentBlockIndex }];
		}
		yield ["messageStop", { stopReason: reply.tools ? "tool_use" : "end_turn" }];
		const cache = { cacheReadInputTokens: usage.cacheRead, cacheWriteInputTokens: usage.cacheWrite };
		yield ["metadata", { usage: { inputTokens: usage.input, outputTokens: usage.output, ...cache } }];
	},
};
