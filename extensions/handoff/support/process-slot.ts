/** A value on its way from one session's instance of an extension to the next one's. */
export interface ProcessSlot<T> {
	put: (value: T) => void;
	/** Empties the slot. */
	take: () => T | undefined;
}

/** Module state would not do: pi loads modules anew for a session in another folder. */
export function processSlot<T>(name: string): ProcessSlot<T> {
	const key = Symbol.for(`pi-handoff.${name}`);
	const process = globalThis as Record<symbol, T | undefined>;
	return {
		put(value) {
			process[key] = value;
		},
		take() {
			const value = process[key];
			process[key] = undefined;
			return value;
		},
	};
}
