/** The two protocols that the scripted provider speaks: how each lays out a request, and streams a reply. */

const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));

function textOf(block) {
	if (block.type === "tool_result") return blocksOf(block.content).map(textOf).join("\n");
	if (block.type === "tool_use") return `${block.name} ${JSON.stringify(block.input)}`;
	if (block.type?.includes("image")) return "<image>";
	return block.text ?? block.thinking ?? JSON.stringify({ ...block, cache_control: undefined });
}

export const anthropic = {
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

export const openai = {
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
