/** This package's ways in, beside pi's example extension and `/compact`. */
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { handoffCall } from "../support/agents.ts";
import { startRpc } from "../support/pi.ts";
import { hasProgram, startTui } from "../support/tui.ts";
import { PI_PACKAGE } from "../support/world.ts";
import {
	COLUMNS,
	cellsOf,
	inWorld,
	measure,
	memory,
	NOTES_TOKENS,
	printTable,
	prose,
	SUMMARY_TOKENS,
} from "./measure.ts";

const WARM_UP = "Where are we?";

function script({ last, isWriter }) {
	if (last === WARM_UP) return { text: "WARMED-UP" };
	if (last === "Please hand off.") return { tools: [handoffCall({ notes: prose(NOTES_TOKENS) })] };
	return { text: prose(isWriter ? NOTES_TOKENS : SUMMARY_TOKENS) };
}

const overRpc = (options, act) => (text, warm) =>
	inWorld({ script, ...options }, text, async (world, file) => {
		const pi = await startRpc(world, ["--session", file, "--model", "scripted/main"], ({ options }) => options[0]);
		await pi.call({ type: "set_auto_compaction", enabled: false });
		if (warm) await pi.say(WARM_UP);
		await pi.call({ type: "set_auto_compaction", enabled: true });
		return { ...(await measure(world, () => act(pi))), ...(await memory(world, pi.prompt)) };
	});

const inTerminal = (options, act) => (text, warm) =>
	inWorld({ script, ...options }, text, async (world, file) => {
		const tui = await startTui(world, ["--session", file, "--model", "scripted/main"]);
		if (warm) await tui.submit(WARM_UP).then(() => tui.sees(/WARMED-UP/));
		tui.type("/handoff carry on");
		await tui.sees(/handoff carry on/);
		await sleep(1000);
		const result = await measure(world, () => act(tui, tui.keys("Enter")));
		tui.keys("C-c");
		return { ...result, ...(await memory(world, tui.submit)) };
	});

/** A context too short to compact brings up no offer. */
async function acceptOffer(pi) {
	await pi.say("Go on.");
	if (pi.dialogs().length === 0) throw new NoOffer();
	await pi.next(({ method }) => method === "set_editor_text", 0);
}
class NoOffer extends Error {}

const EXAMPLE = "pi's example, terminal";
const OURS = "/handoff, terminal";
const TERMINAL_WAYS = {
	[EXAMPLE]: inTerminal({ packages: [join(PI_PACKAGE, "examples/extensions/handoff.ts")] }, async (tui) => {
		await tui.sees(/Edit handoff prompt/);
		tui.keys("Enter");
		await tui.sees(/Handoff ready/);
	}),
	[OURS]: inTerminal({}, (tui) => tui.sees(/The draft is in the editor/)),
};
const WAYS = {
	...(hasProgram("tmux") && TERMINAL_WAYS),
	"/handoff, RPC": overRpc({}, (pi) => pi.draft("/handoff carry on")),
	// The threshold is moved down to 25,000 tokens, so that the next prompt brings up the offer.
	"offer, RPC": overRpc({ settings: { compaction: { reserveTokens: 375_000 } } }, acceptOffer),
	"tool, RPC": overRpc({}, (pi) => pi.draft("Please hand off.")),
	"/compact, RPC": overRpc({ packages: [] }, (pi) => pi.call({ type: "compact" })),
};

export async function benchHandoffs(name, text) {
	const rows = [];
	const ratios = [];
	for (const cache of ["warm", "cold"]) {
		const results = {};
		for (const [way, run] of Object.entries(WAYS)) {
			results[way] = await run(text, cache === "warm").catch((error) =>
				error instanceof NoOffer ? undefined : Promise.reject(error),
			);
			if (results[way]) rows.push([way, cache, ...cellsOf(results[way])]);
		}
		const [theirs, ours] = [results[EXAMPLE], results[OURS]];
		if (!theirs) continue;
		const times = (ratio) => `${ratio.toFixed(1)}x`;
		const equalOutput = (theirs.reading + NOTES_TOKENS / 70) / ours.wait;
		ratios.push(
			`${cache}: input cost ${times(theirs.cost / ours.cost)} lower, modelled wait ${times(theirs.wait / ours.wait)} shorter (${times(equalOutput)} with equally long replies)`,
		);
	}
	printTable(`Handoff: ${name}`, ["Way", "Cache", ...COLUMNS], rows);
	console.log(`\n${ratios.join("\n") || "tmux is not installed, so the terminal rows are left out."}`);
}
