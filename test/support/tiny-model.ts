/**
 * A llama model with random weights, as a GGUF file. It says nothing sensible, but with it llama-server's chat templates,
 * errors and prefix cache are real.
 */

const WIDTH = 32;
const ALIGNMENT = 32;
const MOST_WORDS = 20_000;
const TYPE = { u32: 4, i32: 5, f32: 6, string: 8, array: 9 };
const CONTROL_TOKENS = ["<|endoftext|>", "<|im_end|>", "<|im_start|>"];
/** How Llama 3's tokenizer splits text before it looks each piece up. */
const PIECES = /[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+/gu;

const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const string = (text) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]);
const asString = (text) => [u32(TYPE.string), string(text)];
const asNumber = (value) => [u32(TYPE.u32), u32(value)];
const asList = (type, items) => [u32(TYPE.array), u32(type), u64(items.length), Buffer.concat(items)];

/** Byte-level vocabularies spell unprintable bytes with letters from U+0100 on. */
let shifted = 256;
const BYTES = Array.from({ length: 256 }, (_, byte) =>
	String.fromCodePoint((byte > 32 && byte < 127) || (byte > 160 && byte !== 173) ? byte : shifted++),
);

/** Each byte is a token, and so is each word of `sample`. Text like the sample then has about as many as in a real model. */
export function tinyModel(sample = "") {
	const words = [...Map.groupBy(sample.match(PIECES) ?? [], (word) => word)]
		.sort(([, a], [, b]) => b.length - a.length)
		.slice(0, MOST_WORDS)
		.map(([word]) => Array.from(Buffer.from(word), (byte) => BYTES[byte]).join(""));
	const vocabulary = [...new Set([...CONTROL_TOKENS, ...BYTES, "ĠĠ", ...words])];
	const metadata = Object.entries({
		"general.architecture": asString("llama"),
		"llama.context_length": asNumber(262_144),
		"llama.embedding_length": asNumber(WIDTH),
		"llama.block_count": asNumber(1),
		"llama.feed_forward_length": asNumber(WIDTH),
		"llama.attention.head_count": asNumber(1),
		"llama.attention.layer_norm_rms_epsilon": [u32(TYPE.f32), Buffer.from(Float32Array.of(1e-5).buffer)],
		"tokenizer.ggml.model": asString("gpt2"),
		"tokenizer.ggml.pre": asString("llama3"),
		"tokenizer.ggml.tokens": asList(TYPE.string, vocabulary.map(string)),
		"tokenizer.ggml.token_type": asList(
			TYPE.i32,
			vocabulary.map((token) => u32(CONTROL_TOKENS.includes(token) ? 3 : 1)),
		),
		// The loader wants at least one.
		"tokenizer.ggml.merges": asList(TYPE.string, [string("Ġ Ġ")]),
		"tokenizer.ggml.bos_token_id": asNumber(0),
		"tokenizer.ggml.eos_token_id": asNumber(1),
	});
	const matrices = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"];
	const shapes = [
		["token_embd", WIDTH, vocabulary.length],
		...["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"].map((name) => [name, WIDTH]),
		...matrices.map((name) => [`blk.0.${name}`, WIDTH, WIDTH]),
	];
	const weights = shapes.map(([, rows, columns]) =>
		Buffer.from(
			Float32Array.from({ length: rows * (columns ?? 1) }, () => (columns ? (Math.random() - 0.5) / 20 : 1)).buffer,
		),
	);
	const offsetOf = (at) => weights.slice(0, at).reduce((sum, { length }) => sum + length, 0);
	const header = Buffer.concat([
		Buffer.from("GGUF"),
		u32(3),
		u64(shapes.length),
		u64(metadata.length),
		...metadata.flatMap(([key, value]) => [string(key), ...value]),
		...shapes.flatMap(([name, ...sizes], at) => [
			string(`${name}.weight`),
			u32(sizes.length),
			...sizes.map(u64),
			u32(0),
			u64(offsetOf(at)),
		]),
	]);
	return Buffer.concat([header, Buffer.alloc((ALIGNMENT - (header.length % ALIGNMENT)) % ALIGNMENT), ...weights]);
}
