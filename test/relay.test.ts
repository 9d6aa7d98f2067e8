import { expect, test } from "vitest";
import { bash, busyAgent, handoffCall, relayAgent } from "./support/agents.ts";
import { count, gate, open, scratch, started, VETO_ONCE } from "./support/fixtures.ts";
import { inputCost, PRICE } from "./support/meter.ts";
import { callTool, runPrint, startRpc } from "./support/pi.ts";
import { until } from "./support/world.ts";

const TASK = "Work through PLAN.md.\n  Never push, and keep  this spacing.";

const spend = (requests) =>
	requests.reduce((sum, { usage }) => sum + inputCost(usage) + (usage.output * PRICE.output) / 1e6, 0);

test("50 hops under pi -p: the task and the rules arrive word for word, with no extra call and no growth", async () => {
	const world = await scratch({ script: relayAgent(51), settings: { handoff: { recordTokens: 700 } } });
	gate(world, () => true).release({ text: "Noted." });
	const { code, stdout } = await runPrint(world, ["Always use tabs.", `/handoff-relay --max-steps 50 ${TASK}`]);
	expect([code, stdout, world.sessionFiles().length, world.requests.length]).toEqual([0, "RELAY-DONE", 51, 103]);
	const { conversation, total } = world.requests.at(-1);
	expect([count(conversation, TASK), count(conversation, "Always use tabs.")]).toEqual([1, 1]);
	expect(total - world.requests[62].total).toBeLessThan(30);
});

test("the step limit stops it, the user and the agent are told, and a higher limit resumes it", async () => {
	const { pi, world, requests } = await open({ script: relayAgent(5) });
	await pi.prompt(`/handoff-relay --max-steps 2 ${TASK}`);
	await pi.notice(/Relay stopped: step limit reached \(2 of 2 handoffs, \$0\.\d+ spent\)/);
	await pi.idle();
	expect([world.sessionFiles().length, requests.at(-1).last]).toEqual([3, expect.stringContaining("relay is over")]);
	expect(pi.statuses()).toContainEqual(expect.stringMatching(/^relay: 1 of 2 handoffs/));
	expect(await pi.told("/handoff-relay --resume")).toEqual([expect.stringMatching(/higher --max-steps/)]);
	await pi.prompt("/handoff-relay --resume --max-steps 9");
	await pi.notice(/stopped without handing off \(4 of 9/);
});

test("the cost limit nudges at 80% and 95%, and stops the run at 100%", async () => {
	const { pi, requests } = await open({ script: () => ({ tools: [bash("true")] }) });
	await pi.prompt("/handoff-relay --max-cost 0.03 Work.");
	await pi.notice(/cost limit reached/);
	await pi.idle();
	expect(requests.at(-1).conversation).toMatch(/80% of its cost limit[\s\S]*95% of its cost limit/);
	expect([spend(requests.slice(0, -1)) < 0.03, spend(requests) >= 0.03]).toEqual([true, true]);
});

test("no session starts past 95%, and an agent that works on is still stopped at 100%", async () => {
	const script = ({ last }) => ({ tools: [last.includes("95%") ? handoffCall() : bash("true")] });
	const { pi, world, requests } = await open({ script });
	await pi.prompt("/handoff-relay --max-cost 0.10000000000000002 Work.");
	await pi.notice(/The run was stopped/);
	await pi.idle();
	expect([world.sessionFiles().length, spend(requests.slice(0, -1)) < 0.1]).toEqual([1, true]);
});

test("it stays on while the agent waits, counts side calls, and --off tells the agent", async () => {
	const { pi, world, requests } = await open({ script: relayAgent(2) });
	await pi.prompt("/handoff-relay Work.");
	await pi.notice(/stays on/);
	await pi.idle();
	world.provider.script = () => undefined;
	await callTool(world, pi, "session_query", { question: "Which leg?" });
	expect(await pi.told("/handoff-relay --status")).toEqual([
		`Relay on: 1 of 10 handoffs, $${spend(requests).toFixed(3)} spent.\nTask: Work.`,
	]);
	await pi.prompt("/handoff-relay --off");
	expect((await pi.say("And now?")).conversation).toMatch(/relay is over \(turned off\)[^\n]*\nAnd now\?$/);
	expect(count((await pi.say("Sure?")).conversation, "relay is over")).toBe(1);
});

test("a full context hands off without an offer", async () => {
	const { pi, world } = await open({ contextWindow: 60_000, script: busyAgent(20) });
	await pi.prompt("/handoff-relay WORK");
	await pi.notice(/stopped without handing off \(1 of 10/);
	expect([pi.dialogs(), world.sessionFiles().length]).toEqual([[], 2]);
});

test("after kill -9 it resumes where it was, and its earlier sessions point onward", async () => {
	const { pi, world } = await open({ script: relayAgent(4) });
	const third = gate(world, ({ last }) => last.includes("Leg 2 is done"));
	await pi.prompt(`/handoff-relay ${TASK}`);
	await third.reached();
	await pi.kill();
	const again = await startRpc(world, ["--continue"]);
	await again.notice(/A relay is on here \(2 of 10/);
	await again.prompt("/handoff-relay --resume");
	await again.notice(/stopped without handing off \(3 of 10/);
	await again.prompt("/handoff --back");
	expect(await again.told("/handoff-relay --status")).toEqual([expect.stringMatching(/went on in/)]);
	await again.say("/handoff-relay --resume");
	expect(again.notices()).toContainEqual(expect.stringMatching(/^Relay on: 3 of 10/));
});

test("a relay that stopped between two sessions resumes from its saved brief", async () => {
	const { pi, requests } = await open({ script: relayAgent(2), after: [VETO_ONCE] });
	await pi.prompt("/handoff-relay Work.");
	await pi.notice(/cancelled the switch/);
	await pi.prompt("/handoff-relay --resume");
	await pi.notice(/stopped without handing off \(1 of 10/);
	expect(requests).toHaveLength(4);
});

test("--model applies from the next hop, and a model that has gone is only a warning", async () => {
	const { pi, world, requests } = await open({ script: relayAgent(4) });
	const second = gate(world, ({ last }) => last.includes("Leg 1 is done"));
	await pi.prompt("/handoff-relay --model second/far Work.");
	await second.reached();
	await pi.prompt("/handoff-relay --model scripted/other");
	world.write(
		"agent/models.json",
		JSON.stringify({ providers: { scripted: world.config("", "main"), second: world.config("", "far") } }),
	);
	second.release({ tools: [handoffCall()] });
	await pi.notice(/Unknown model "scripted\/other".*keeps the current model/);
	await until(() => pi.notices().some((notice) => notice.includes("stopped without")));
	expect(requests.map(({ body }) => body.model).join()).toMatch(/^main,main(,far)+$/);
});

test("says so when a model reports no cost", async () => {
	const { pi } = await open({
		script: relayAgent(3),
		model: { cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } },
	});
	await pi.prompt("/handoff-relay --max-cost 1 Work.");
	await pi.notice(/stopped without/);
	expect(count(pi.notices().join(), "scripted/main reports no cost")).toBe(1);
});

test("bad limits and models are refused before any request", async () => {
	const { pi, requests } = await open();
	const cases = {
		"--max-steps -1 x": /whole number.*"-1"/,
		"--max-steps 2.5 x": /whole number/,
		"--max-cost lots x": /above 0.*"lots"/,
		"--max-cost 1,50 x": /above 0/,
		"--max-cost 0 x": /above 0/,
		"--model second/farr x": /Did you mean second\/far/,
		"--resume": /no relay to resume/,
		"--off": /No relay/,
		"": /needs a task/,
	};
	for (const [input, message] of Object.entries(cases))
		expect(await pi.told(`/handoff-relay ${input}`)).toEqual([expect.stringMatching(message)]);
	expect(requests).toEqual([]);
});

test("begun while a draft waits, it starts from that draft", async () => {
	const { pi } = await started();
	await pi.draft("/handoff port the lexer");
	const { conversation } = await pi.say("/handoff-relay");
	expect(conversation).toMatch(/<relay-task>\nport the lexer[\s\S]*# port the lexer[\s\S]*SCRIPTED-NOTES/);
});
