/** A scripted model provider on loopback. It records and meters every request. */
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { zstdDecompressSync } from "node:zlib";
import { meter, tokens } from "./meter.ts";
import { wireOf } from "./wires.ts";

export const NOTES = "## Key Decisions\n- SCRIPTED-NOTES: keep the parser.\n\n## Next Steps\n1. Carry on.";
const ERROR_TYPES = {
	400: "invalid_request_error",
	401: "authentication_error",
	429: "rate_limit_error",
	500: "api_error",
	529: "overloaded_error",
};

/**
 * `script(request)` may return `{ text, thinking, tools, stop, drop, chunkMs }` or `{ status, message }`, or a promise
 * of either. Otherwise a writer gets `NOTES` and anyone else "Done." A real server can be set as `upstream(body)`, to
 * refuse or meter requests in this one's place.
 */
export async function startProvider({ contextWindow = 200_000, script = (_request) => undefined } = {}) {
	const server = createServer((incoming, response) =>
		answer(incoming, response).catch((error) => response.destroy(error)),
	);
	await once(server.listen(0, "127.0.0.1"), "listening");
	const provider = {
		url: `http://127.0.0.1:${server.address().port}`,
		requests: [],
		cache: new Set(),
		contextWindow,
		script,
		upstream: undefined,
		stop() {
			server.closeAllConnections();
			server.close();
		},
	};

	async function answer(incoming, response) {
		const wire = wireOf(incoming.url);
		const bytes = await buffer(incoming);
		const body = JSON.parse(`${incoming.headers["content-encoding"] === "zstd" ? zstdDecompressSync(bytes) : bytes}`);
		const received = performance.now();
		const blocks = wire.blocks(body);
		const conversation = blocks.filter(({ role }) => role !== "system");
		const last = conversation.at(-1);
		const request = {
			body,
			url: incoming.url,
			headers: incoming.headers,
			total: blocks.reduce((sum, { text }) => sum + tokens(text), 0),
			text: blocks.map(({ text }) => text).join("\n"),
			conversation: conversation.map(({ text }) => text).join("\n"),
			last: last?.text ?? "",
			afterTool: last?.role === "tool",
			isWriter: /^<goal>$/m.test(last?.text ?? ""),
			isCompaction: blocks.some(
				({ role, text }) => role === "system" && text.includes("context summarization assistant"),
			),
			usage: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
		};
		const id = `call_${provider.requests.push(request)}`;
		const tooLong = `prompt is too long: ${request.total} tokens > ${provider.contextWindow} maximum`;
		request.prefill = await provider.upstream?.(body);
		let reply = request.total > provider.contextWindow ? { status: 400, message: tooLong } : request.prefill;
		if (!reply?.status) reply = (await provider.script(request)) ?? { text: request.isWriter ? NOTES : "Done." };
		if (reply.status) {
			request.failed = reply.status;
			const error = { type: ERROR_TYPES[reply.status], message: reply.message };
			return response
				.writeHead(reply.status, { "content-type": "application/json" })
				.end(JSON.stringify({ type: "error", error }));
		}
		const limit = (body.max_tokens ?? body.max_completion_tokens) * 4;
		if (reply.text?.length > limit) reply = { ...reply, text: reply.text.slice(0, limit), stop: "max_tokens" };
		request.usage = {
			...(request.prefill?.usage ?? meter(blocks, provider.cache)),
			output: tokens((reply.text ?? "") + (JSON.stringify(reply.tools) ?? "")),
		};
		response.writeHead(200, { "content-type": "text/event-stream" });
		const chunks = reply.text?.match(reply.chunkMs ? /.{1,24}/gs : /.{1,400}/gs) ?? [];
		for (const event of wire.events(reply, chunks, request.usage, id)) {
			response.write(wire.frame(event));
			if (reply.chunkMs) await sleep(reply.chunkMs);
		}
		request.ms = performance.now() - received;
		response.end();
	}
	return provider;
}
