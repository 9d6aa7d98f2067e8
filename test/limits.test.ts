/** Handoffs at the edge of a window or of a relay's limits. */
import { expect, test } from "vitest";
import { bash, handoffCall } from "./support/agents.ts";
import { extension, open, started } from "./support/fixtures.ts";
import { generateSession } from "./support/generate.ts";
import { NOTES } from "./support/provider.ts";
import { entriesOf } from "./support/world.ts";

const hopsIn = (world) =>
	world.sessionFiles().flatMap((file) => entriesOf(file).filter(({ details }) => details?.facts)).length;

test.each(["new", "here"])("notes that use up a relay's money start no further step (%s)", async (destination) => {
	const expensive = extension(`pi.on("message_end", ({ message }) => {
		if (message.usage && JSON.stringify(message.content).includes("SCRIPTED-NOTES")) message.usage.cost.total = 5;
	});`);
	const script = ({ isWriter, last }) => {
		if (isWriter) return { text: NOTES };
		return last.endsWith("Work.") ? { tools: [handoffCall({ notes: undefined })] } : undefined;
	};
	const { pi, world, requests } = await open({ script, before: [expensive], settings: { handoff: { destination } } });
	await pi.prompt("/handoff-relay --max-cost 1 Work.");
	await pi.notice(/cost limit reached/);
	await pi.idle();
	expect([requests.length, hopsIn(world)]).toEqual([2, 0]);
});

test("a person may hand off at a relay's limit", async () => {
	const { pi } = await open();
	await pi.say("/handoff-relay --max-steps 1 Work.");
	await pi.hop();
	expect(await pi.draft("/handoff BY-HAND")).toContain("BY-HAND");
	expect(pi.notices()).toContainEqual(expect.stringContaining("step limit reached"));
});

/** The provider counts twice as many tokens as pi estimates. */
const DENSE = extension(`pi.on("message_end", ({ message: { usage } }) => {
	for (const key of usage ? ["input", "cacheRead", "cacheWrite", "totalTokens"] : []) usage[key] *= 2;
});`);

test.each([
	["new", "agent", 150],
	["here", "agent", 150],
	["here", "none", 150],
	["new", "agent", 1100],
	["here", "none", 1100],
])("a 32,000-token window full of logs is handed off (%s, writer %s, %i lines)", async (destination, writer, lines) => {
	let overflows = 0;
	const script = ({ total, isWriter, text }) => {
		if (total * 2 > 32_000) return ++overflows && { status: 400, message: "prompt is too long: 40000 tokens > 32000" };
		if (isWriter) return undefined;
		if (text.includes("# Record of")) return { text: "CARRIED-ON" };
		return { tools: [bash(`seq -f 'sha512-%g-${"ab12".repeat(8)}' ${lines}`)] };
	};
	const settings = { handoff: { onCompaction: "handoff", destination, writer } };
	const { pi } = await open({ contextWindow: 32_000, script, settings, before: [DENSE] });
	await pi.prompt("Work.");
	await pi.next(({ type, message }) => type === "message_end" && message.content[0]?.text === "CARRIED-ON", 0);
	// One result that is larger than the rest of the window cannot be foreseen.
	if (lines < 1000) expect(overflows).toBe(0);
});

test("a lookup that passes autoPercent causes no handoff", async () => {
	const lookup = { name: "session_query", input: { question: "What is in the parser?" } };
	const script = ({ last }) => (last === "CALL" ? { tools: [lookup] } : undefined);
	const settings = { handoff: { autoPercent: 10 } };
	const { pi, world } = await started({ items: generateSession(20_000), script, settings });
	await pi.say("CALL");
	expect([world.requests.some(({ isWriter }) => isWriter), hopsIn(world)]).toEqual([false, 0]);
});
