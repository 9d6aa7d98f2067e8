/** Prices requests as a provider with a prefix cache would. A token is four characters. */
import { createHash } from "node:crypto";

/** Dollars per million tokens. */
export const PRICE = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };

export const tokens = (text) => Math.ceil(text.length / 4);
export const inputCost = (usage) =>
	(usage.input * PRICE.input + usage.cacheRead * PRICE.cacheRead + usage.cacheWrite * PRICE.cacheWrite) / 1e6;

/** `blocks` are `{ key, text, cached }`. A cached block ends a prefix that later requests can read. */
export function meter(blocks, cache) {
	let [hash, total, cacheRead, cacheEnd] = ["", 0, 0, 0];
	const written = [];
	for (const { key, text, cached } of blocks) {
		hash = createHash("sha1").update(`${hash}${key}${text}`).digest("hex");
		total += tokens(text);
		if (cache.has(hash)) cacheRead = total;
		if (!cached) continue;
		cacheEnd = total;
		written.push(hash);
	}
	for (const each of written) cache.add(each);
	cacheRead = Math.min(cacheRead, cacheEnd);
	return { input: total - cacheEnd, cacheRead, cacheWrite: cacheEnd - cacheRead, output: 0 };
}
