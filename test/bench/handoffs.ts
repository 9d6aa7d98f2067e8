/** This package's ways in, beside pi's `/compact`, each up to the first request of the work that follows. */
import { handoffCall } from "../support/agents.ts";
import { startRpc } from "../support/pi.ts";
import { inWorld, measure, NOTES_TOKENS, notesFor, printTable, prose, SUMMARY_TOKENS } from "./measure.ts";

const WARM_UP = "Where are we?";
const OURS = "/handoff";
const THEIRS = "/compact";

function script({ last, isWriter, isCompaction }) {
	if (last === "Please hand off.") return { tools: [handoffCall({ notes: prose(NOTES_TOKENS) })] };
	if (isWriter) return notesFor({ last });
	return isCompaction ? { text: prose(SUMMARY_TOKENS) } : undefined;
}

/** Each way resolves to the message with which the work goes on, or to nothing if it does not apply. */
const WAYS = {
	[THEIRS]: [{ packages: [] }, async (pi) => (await pi.call({ type: "compact" })).success && "Carry on."],
	[OURS]: [{}, (pi) => pi.draft("/handoff carry on")],
	"--here": [{}, (pi) => pi.draft("/handoff --here carry on")],
	"--writer none": [{}, (pi) => pi.draft("/handoff --writer none carry on")],
	// The threshold is moved down to 25,000 tokens, so that the next prompt brings up the offer.
	Offer: [
		{ settings: { compaction: { reserveTokens: 375_000 } } },
		async (pi) => {
			await pi.say("Go on.");
			return pi.dialogs().length > 0 && (await pi.next(({ method }) => method === "set_editor_text", 0)).text;
		},
	],
	Tool: [{}, (pi) => pi.draft("Please hand off.")],
};

const choose = ({ options }) => options.find((option) => /new session/.test(option));

function run([options, act], text, isWarm) {
	return inWorld({ script, ...options }, text, async (world, file) => {
		const pi = await startRpc(world, ["--session", file, "--model", "scripted/main"], choose);
		await pi.call({ type: "set_auto_compaction", enabled: false });
		if (isWarm) await pi.say(WARM_UP);
		await pi.call({ type: "set_auto_compaction", enabled: true });
		const step = await measure(world, () => act(pi));
		if (!step.value) return undefined;
		await pi.call({ type: "set_auto_compaction", enabled: false });
		// pi summarises a split turn in two calls. They count as one, with one summary's output.
		const surplus = world.requests.filter(({ isCompaction }) => isCompaction).slice(1).length;
		return {
			...step,
			wait: step.wait - surplus * (1 + SUMMARY_TOKENS / 70),
			first: await measure(world, () => pi.say(step.value)),
		};
	});
}

export async function benchHandoffs(name, text) {
	const rows = [];
	for (const cache of ["warm", "cold"]) {
		let theirs = [];
		for (const [way, definition] of Object.entries(WAYS)) {
			const result = await run(definition, text, cache === "warm");
			if (!result) continue;
			const { uncached, cached, cost, wait, first } = result;
			const figures = [cost, wait, cost + first.cost, wait + first.reading];
			if (way === THEIRS) theirs = figures;
			const cells = figures.map((figure, at) => {
				const ratio = way !== THEIRS && cost > 0 && theirs[at] ? ` (${(theirs[at] / figure).toFixed(1)}x)` : "";
				return (at % 2 === 0 ? `$${figure.toFixed(3)}` : figure.toFixed(1)) + ratio;
			});
			rows.push([way, cache, uncached, cached, ...cells.slice(0, 2), first.uncached + first.cached, ...cells.slice(2)]);
		}
	}
	const header = [
		"Way",
		"Cache",
		"Uncached",
		"Cached",
		"Input cost",
		"Wait, s",
		"Next request",
		"Total cost",
		"Total wait, s",
	];
	printTable(`Cost and modelled wait: ${name}`, header, rows);
}
