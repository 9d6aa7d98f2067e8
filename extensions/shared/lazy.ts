/**
 * pi compiles and loads each module of an extension at every start, so what only a handoff, a command or a query needs
 * is imported when it is first used.
 */
let previous: Promise<unknown> = Promise.resolve();

/** One import at a time: pi's loader would hand a second one the modules that the first has only half evaluated. */
export function loadNow<T>(load: () => Promise<T>): Promise<T> {
	const loading = previous.then(load, load);
	previous = loading;
	return loading;
}
