import { expect, test } from "vitest";
import { bash, handoffCall } from "./support/agents.ts";
import { act, count, extension, gate, open, scratch } from "./support/fixtures.ts";
import { runPrint } from "./support/pi.ts";
import { entriesOf, until } from "./support/world.ts";

const calling = (...tools) => ({ script: ({ last }) => (last === "Please hand this off." ? { tools } : undefined) });

test("notes in the call cost no further request, and the successor is told that the handoff is done", async () => {
	const { pi, requests } = await open(calling(handoffCall()));
	const draft = await pi.draft("Please hand this off.");
	expect([requests.length, count(draft, "AGENT-NOTES")]).toEqual([1, 1]);
	expect((await pi.say(draft)).conversation).toMatch(
		/earlier requests to hand off[^\n]*no longer apply[\s\S]*Please hand this off/,
	);
});

test("a goal alone has the agent write the notes", async () => {
	const { pi, requests } = await open(calling(handoffCall({ notes: undefined })));
	expect(await pi.draft("Please hand this off.")).toContain("SCRIPTED-NOTES");
	expect(requests).toHaveLength(2);
});

test("beside another tool and twice: every result is saved, then one switch follows", async () => {
	const { pi, requests, world } = await open(
		calling(handoffCall(), bash("sleep 0.2; echo SIBLING"), handoffCall({ goal: "other" })),
	);
	const { sessionFile } = await pi.state();
	await pi.say(await pi.draft("Please hand this off."));
	const results = entriesOf(sessionFile).filter(({ message }) => message?.role === "toolResult");
	expect(results.map(({ message }) => message.content[0].text)).toEqual([
		expect.any(String),
		"SIBLING\n",
		expect.stringContaining("already"),
	]);
	expect([requests.length, world.sessionFiles().length, pi.editorTexts().length]).toEqual([2, 2, 1]);
});

test("messages queued over RPC are answered before the switch", async () => {
	const { pi, world, requests } = await open();
	const run = gate(world, () => true);
	const drafted = pi.draft("Please hand this off.");
	await run.reached();
	for (const text of ["QUEUED-ONE", "QUEUED-TWO"]) await pi.prompt(text, { streamingBehavior: "followUp" });
	run.release({ tools: [handoffCall()] });
	const { conversation } = await pi.say(await drafted);
	expect(requests.slice(1, 3).map(({ last }) => last)).toEqual(["QUEUED-ONE", "QUEUED-TWO"]);
	expect([count(conversation, "QUEUED-ONE"), count(conversation, "QUEUED-TWO")]).toEqual([1, 1]);
});

test("aborting the turn cancels the handoff", async () => {
	const { pi } = await open(calling(handoffCall(), bash("sleep 30")));
	const { sessionId } = await pi.state();
	await Promise.all([pi.next(({ type }) => type === "tool_execution_end"), pi.prompt("Please hand this off.")]);
	await pi.call({ type: "abort" });
	await pi.notice(/Handoff cancelled/);
	expect((await pi.state()).sessionId).toBe(sessionId);
});

test("an agent that hands off on every turn stops at the limit, until a person speaks", async () => {
	const { pi, world } = await open({ script: () => ({ tools: [handoffCall({ start: true })] }) });
	await pi.prompt("Work.");
	await pi.notice(/limit/);
	await pi.idle();
	expect([world.sessionFiles().length, world.requests.length]).toEqual([6, 7]);
	await pi.prompt("Go on.");
	await until(() => world.sessionFiles().length === 11);
});

test("pi -p follows a handoff whose notes the agent writes afterwards", async () => {
	const world = await scratch(calling(handoffCall({ notes: undefined })));
	expect(await runPrint(world, ["Please hand this off."])).toMatchObject({ code: 0, stdout: "Done.", stderr: "" });
	expect(world.requests.at(-1).last).toContain("SCRIPTED-NOTES");
});

test("works beside another extension's /handoff", async () => {
	const rival = `export default (pi) => pi.registerCommand("handoff", { handler: async () => {} });`;
	const { pi } = await open({ before: [rival], ...calling(handoffCall()) });
	expect(await pi.draft("Please hand this off.")).toContain("AGENT-NOTES");
});

test("status reports usage, thresholds and the relay's limits, and hands nothing off", async () => {
	const { pi, world } = await open({ settings: { handoff: { autoPercent: 83 } } });
	const calls = [{ status: true }, {}].map((input) => ({ name: "handoff", input }));
	expect(await act(world, pi, "/handoff-relay --max-cost 2 Work.", calls)).toEqual([
		expect.stringMatching(/of 200k tokens \(\d+%\)[\s\S]*70%[\s\S]*83%[\s\S]*0 of 10 handoffs, \S+ of \$2\.00/),
		"Give a goal, or status: true.",
	]);
	expect(world.sessionFiles()).toHaveLength(1);
});

test("a result that lands during the tool's turn is read before the switch", async () => {
	const job = extension(
		`pi.on("tool_call", () => pi.sendMessage({ customType: "job", content: "JOB-RESULT", display: true }, { triggerTurn: true }));`,
	);
	const { pi, requests } = await open({ after: [job], ...calling(handoffCall()) });
	const { conversation } = await pi.say(await pi.draft("Please hand this off."));
	expect([requests[1].last, count(conversation, "JOB-RESULT")]).toEqual(["JOB-RESULT", 1]);
});
