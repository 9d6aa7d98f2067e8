import { expect, test } from "vitest";
import { busyAgent } from "./support/agents.ts";
import { choose, count, gate, IMAGE, open, scratch, started } from "./support/fixtures.ts";
import { generateSession } from "./support/generate.ts";
import { runPrint } from "./support/pi.ts";
import { until } from "./support/world.ts";

const SMALL = { contextWindow: 60_000 };
const lastText = async (pi) => (await pi.call({ type: "get_last_assistant_text" })).data.text;
const successor = ({ last }) => (last.includes("**Parent session:**") ? { text: "SUCCESSOR-DONE" } : undefined);

test("accepted mid-run: the writer sees the newest work, and the draft waits", async () => {
	const { pi, requests } = await open({
		...SMALL,
		script: busyAgent(20),
		answer: choose(/new session/),
		settings: { handoff: { offerSeconds: 9 } },
	});
	const draft = await pi.draft("WORK, and never edit the Makefile.");
	expect(pi.dialogs()).toMatchObject([
		{
			title: expect.stringMatching(/^Context is \d\d% full\. pi is about to compact.*if you do not answer$/),
			timeout: 9000,
			options: ["Handoff in this session", "Handoff to new session", "Compact context", "Continue without either"],
		},
	]);
	expect(requests.at(-1).text).toContain("step 6 line 600");
	expect(requests.some(({ failed, isCompaction }) => failed || isCompaction)).toBe(false);
	expect((await pi.say(draft)).text).toContain("never edit the Makefile");
});

test.each(["agent", "none", "scripted/other"])(
	"automatic, with writer %s: the successor continues once",
	async (writer) => {
		const { pi, requests } = await open({
			...SMALL,
			script: busyAgent(20, successor),
			settings: { handoff: { writer, onCompaction: "handoff" } },
		});
		await pi.prompt("WORK");
		await until(async () => (await lastText(pi)) === "SUCCESSOR-DONE");
		expect(requests).toHaveLength(writer === "none" ? 7 : 8);
	},
);

test("before a prompt: the prompt and its image reach the successor once", async () => {
	const { pi } = await open({ ...SMALL, items: generateSession(50_000), answer: choose(/new session/) });
	const draft = await pi.draft("JUST-SENT: what is in this picture?", { images: [IMAGE] });
	expect(draft).toMatch(/SCRIPTED-NOTES[\s\S]*JUST-SENT/);
	const { conversation } = await pi.say(draft);
	expect([count(conversation, "JUST-SENT"), count(conversation, "<image>")]).toEqual([1, 1]);
});

test("after the run a new session is the first choice", async () => {
	const script = ({ isWriter }) => (isWriter ? undefined : { text: "long answer ".repeat(8000) });
	const { pi } = await open({ ...SMALL, items: generateSession(25_000), script, answer: choose(/new session/) });
	expect(await pi.draft("Explain.")).toContain("SCRIPTED-NOTES");
	expect(pi.dialogs()[0].options[0]).toBe("Handoff to new session");
});

test("on overflow the notes come from a condensed transcript, with no compaction", async () => {
	const { pi, world, requests } = await open({ items: generateSession(50_000), answer: choose(/new session/) });
	world.provider.contextWindow = 30_000;
	expect(await pi.draft("TOO-MUCH")).toMatch(/SCRIPTED-NOTES[\s\S]*TOO-MUCH/);
	expect(pi.dialogs()[0].options).not.toContain("Continue without either");
	expect(requests.map(({ failed }) => failed)).toEqual([400, undefined]);
});

test.each([
	["dismissed", () => undefined],
	["timed out", () => new Promise(() => {})],
	["Compact context", choose(/^Compact/)],
	["Continue without either", choose(/^Continue/)],
])("%s: asked once, and the run finishes in the same session", async (name, answer) => {
	const { pi, world, requests } = await open({
		...SMALL,
		script: busyAgent(9),
		answer,
		settings: { handoff: { offerSeconds: 1 } },
	});
	await pi.say("WORK");
	expect([await lastText(pi), pi.dialogs().length, world.sessionFiles().length]).toEqual(["ALL-DONE", 1, 1]);
	expect(requests.some(({ failed }) => failed)).toBe(name.startsWith("Continue"));
});

test.each([
	["an error", "agent", { status: 400, message: "refused" }],
	["empty replies", "agent", { text: " " }],
	["an error of another model", "scripted/other", { status: 401, message: "refused" }],
])("after %s pi compacts, the run finishes and held input reaches it", async (_name, writer, fault) => {
	const script = busyAgent(8, ({ isWriter }) => (isWriter ? fault : undefined));
	const { pi, world, requests } = await open({
		...SMALL,
		script,
		answer: choose(/new session/),
		settings: { handoff: { writer } },
	});
	const writing = gate(world);
	const finished = pi.say("WORK");
	await writing.reached();
	await pi.prompt("HELD END-OF-STEP", { streamingBehavior: "steer" });
	writing.release(fault);
	await finished;
	expect([await lastText(pi), world.sessionFiles().length]).toEqual(["ALL-DONE", 1]);
	expect(requests.some(({ isCompaction }) => isCompaction)).toBe(true);
	expect(count(requests.at(-1).text, "HELD")).toBe(1);
	expect(pi.notices()).toEqual([expect.stringContaining("Handoff failed")]);
});

test("with messages queued over RPC, pi compacts and none is lost", async () => {
	const { pi, world, requests } = await open({ ...SMALL, script: busyAgent(7), answer: choose(/new session/) });
	const run = gate(world, ({ last }) => last === "WORK");
	const finished = pi.say("WORK");
	await run.reached();
	await pi.prompt("QUEUED", { streamingBehavior: "followUp" });
	run.release(busyAgent(1)({ last: "WORK" }));
	await finished;
	expect([pi.dialogs().length, requests.at(-1).last]).toEqual([0, "QUEUED"]);
});

test("manual /compact and onCompaction compact are left alone", async () => {
	const manual = await started({ items: generateSession(40_000) });
	expect((await manual.pi.call({ type: "compact" })).success).toBe(true);
	const set = await open({ ...SMALL, script: busyAgent(8), settings: { handoff: { onCompaction: "compact" } } });
	await set.pi.say("WORK");
	expect([...manual.pi.dialogs(), ...set.pi.dialogs(), await lastText(set.pi)]).toEqual(["ALL-DONE"]);
});

test.each([
	[{}, "ALL-DONE"],
	[{ onCompaction: "handoff" }, "SUCCESSOR-DONE"],
	[{ autoPercent: 30 }, "SUCCESSOR-DONE"],
])("pi -p with %j ends in %s", async (handoff, stdout) => {
	const world = await scratch({ ...SMALL, script: busyAgent(8, successor), settings: { handoff } });
	expect(await runPrint(world, ["WORK"])).toEqual({ code: 0, stdout, stderr: "" });
});

test("autoPercent gives up after two failed tries, and leaves a finished run alone", async () => {
	const script = busyAgent(7, ({ isWriter }) => (isWriter ? { status: 400, message: "refused" } : undefined));
	const failing = await open({ script, settings: { handoff: { autoPercent: 5 } } });
	await failing.pi.say("WORK");
	expect([await lastText(failing.pi), count(failing.pi.notices().join(), "Handoff failed")]).toEqual(["ALL-DONE", 2]);
	const chat = await started({ items: generateSession(30_000), settings: { handoff: { autoPercent: 5 } } });
	expect(chat.requests).toHaveLength(1);
});

test("the footer hint appears past warnPercent and goes with the handoff", async () => {
	const { pi } = await open({ script: busyAgent(2), settings: { handoff: { warnPercent: 6 } } });
	await pi.say("Hello.");
	expect(pi.statuses()).toEqual([]);
	await pi.say("WORK");
	await pi.hop();
	expect(pi.statuses()).toEqual([expect.stringMatching(/over 6%: \/handoff/), undefined]);
});
