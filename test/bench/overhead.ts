/** What the package costs when it is not handing off, and over a long relay. */
import { relayAgent } from "../support/agents.ts";
import { startRpc } from "../support/pi.ts";
import { reply, sessionText, user } from "../support/sessions.ts";
import { hasProgram, startTui } from "../support/tui.ts";
import { PACKAGE, until } from "../support/world.ts";
import { inWorld, measure, median, memory, printTable } from "./measure.ts";

const REPEATS = 25;

/** Leaves an interrupted relay among 2,000 sessions, which pi has to mention as it starts. */
async function crowd(world) {
	const text = sessionText([user("Hello."), reply("Hi.")], { cwd: world.project });
	for (let n = 0; n < 2000; n++) world.write(`sessions/${n}.jsonl`, text);
	const pi = await startRpc(world);
	await pi.say("/handoff-relay Work.");
	await pi.kill();
}

/** Runs `body` with all the worlds open at once. */
function inWorlds([first, ...rest], text, body, open = []) {
	if (!first) return body(open);
	// The probe is loaded in all, so that none is spared the start of pi's extension loader.
	return inWorld({ packages: first.packages }, text, async (world, file) => {
		await first.prepare?.(world);
		const pi = await startRpc(world, ["--session", file, "--model", "scripted/main"]);
		return inWorlds(rest, text, body, [...open, { ...first, world, pi, starts: [], turns: [] }]);
	});
}

export function benchOverhead(text) {
	const setups = [
		{ label: "pi alone", packages: [] },
		{ label: "with pi-handoff", packages: [PACKAGE] },
		{ label: "and a stopped relay among 2,000 sessions", packages: [PACKAGE], prepare: crowd },
	];
	return inWorlds(setups, text, async (all) => {
		// They take turns, since the machine's speed drifts by more than they differ.
		for (let run = 0; run < REPEATS; run++) {
			for (const { world, pi, starts, turns } of all) {
				const start = await measure(world, () => startRpc(world));
				await start.value.kill();
				starts.push(start.localMs);
				turns.push((await measure(world, () => pi.say("Hello."))).localMs);
			}
		}
		const rows = all.map(({ label, world, starts, turns }) => [
			label,
			median(starts),
			median(turns),
			world.requests.at(-REPEATS).total,
		]);
		printTable("Start and ordinary turns (medians)", ["", "Warm start, ms", "Turn, ms", "Request tokens"], rows);
	});
}

export async function benchRelay() {
	const rows = [];
	for (const mode of ["RPC", ...(hasProgram("tmux") ? ["terminal"] : [])]) {
		await inWorld({}, undefined, async (world) => {
			const send = mode === "RPC" ? (await startRpc(world)).prompt : (await startTui(world)).submit;
			const agent = relayAgent(Number.POSITIVE_INFINITY);
			const heaps = [];
			world.provider.script = async (request) => {
				if (request.last.match(/Leg (10|50) is done/)) heaps.push((await memory(world, send)).heap);
				return agent(request);
			};
			const { calls, localMs } = await measure(world, async () => {
				await send("/handoff-relay --max-steps 50 Work through the plan.");
				await until(
					() => world.requests.at(-1)?.ms && world.requests.at(-1).last.includes("relay is over"),
					"the relay",
					180_000,
				);
			});
			rows.push([mode, world.sessionFiles().length, calls, localMs / 50, ...heaps]);
		});
	}
	printTable(
		"A relay of 50 hops",
		["", "Sessions", "Calls", "Local a hop, ms", "Heap at hop 10, MB", "Heap at hop 50, MB"],
		rows,
	);
}
