import { setImmediate } from "node:timers/promises";

const SLICE_MS = 20;

/** Returns a function to await inside a long loop. It lets the terminal draw, and throws once `signal` is aborted. */
export function pacer(signal: AbortSignal | undefined, onPause?: () => void): () => Promise<void> | undefined {
	let resumed = performance.now();
	async function pause(): Promise<void> {
		onPause?.();
		await setImmediate();
		signal?.throwIfAborted();
		resumed = performance.now();
	}
	return () => (performance.now() - resumed > SLICE_MS ? pause() : undefined);
}
