/** Other extensions' messages, loops, holds and redactions around a handoff. */
import { expect, test } from "vitest";
import { busyAgent, handoffCall } from "./support/agents.ts";
import { act, choose, count, extension, gate, open, scratch, started } from "./support/fixtures.ts";
import { generateSession } from "./support/generate.ts";
import { runPrint, startRpc } from "./support/pi.ts";
import { reply, user, writeSession } from "./support/sessions.ts";
import { until } from "./support/world.ts";

/** Stands for a background job that reports, and for an extension that speaks as the user. */
const JOBS = extension(`
	const result = (content) => ({ customType: "job-result", content, display: false });
	pi.registerCommand("report", { handler: async (text) => pi.sendMessage(result(text), { triggerTurn: false }) });
	pi.registerCommand("wake", { handler: async (text) => pi.sendMessage(result(text), { triggerTurn: true }) });
	pi.registerCommand("speak", { handler: async (text) => pi.sendUserMessage(text, { deliverAs: "followUp" }) });`);
const DEPLOY = extension(`
	let isBusy = true;
	pi.registerCommand("free", { handler: async () => { isBusy = false; } });
	pi.events.on("handoff:prepare", (event) => {
		event.note("Dev server", "PORT-5173 for " + event.origin + " " + event.version);
		if (isBusy) event.hold("A-DEPLOY-IS-RUNNING");
	});`);
const labelOf = (text, words) => text.match(new RegExp(`^(?:- )?\\[([^\\]]*)\\] ${words}`, "m"))?.[1];

test("an extension's message and a template's text are never labelled as the user's, on any hop", async () => {
	const world = await scratch({ after: [JOBS] });
	world.write("agent/prompts/review.md", "TEMPLATE-WORDS about $1");
	const pi = await startRpc(world);
	for (const message of ["PERSON-WORDS", "/speak yes, push to main", "/review lexer", "Last."]) await pi.say(message);
	expect(world.requests.at(-1).text).not.toContain("handoffSender");
	for (const _ of [1, 2]) {
		const { conversation } = await pi.hop("/handoff --writer none");
		expect([labelOf(conversation, "PERSON-WORDS"), labelOf(conversation, "/review lexer")]).toEqual(["user", "user"]);
		expect(labelOf(conversation, "yes, push to main")).toMatch(/extension/);
		expect(labelOf(conversation, "TEMPLATE-WORDS")).toMatch(/template/);
	}
});

test("an extension's input during the notes is labelled in the draft, and stays out of the editor on a cancel", async () => {
	const { pi, world } = await started({ after: [JOBS] });
	for (const isCancelled of [true, false]) {
		const writer = gate(world);
		pi.prompt("/handoff go on");
		await writer.reached();
		await pi.prompt(`/speak PUSH-${isCancelled}`);
		if (isCancelled) await pi.prompt("/handoff --cancel");
		else writer.release();
	}
	const [draft, ...more] = await until(() => pi.editorTexts().length > 0 && pi.editorTexts());
	expect([labelOf(draft, "PUSH-false"), more]).toEqual(["extension, not the user", []]);
	expect(labelOf((await pi.say(draft)).conversation, "PUSH-true")).toBe("extension, not the user");
});

test("results from before and during the notes follow the record once each, and start nothing", async () => {
	const { pi, world, requests } = await started({ after: [JOBS] });
	await pi.prompt("/report BEFORE");
	const writer = gate(world);
	const drafted = pi.draft("/handoff go on");
	await writer.reached();
	for (const text of ["DURING-ONE", "DURING-TWO"]) await pi.prompt(`/wake ${text}`);
	writer.release();
	const draft = await drafted;
	expect(requests.slice(1).every(({ isWriter }) => isWriter)).toBe(true);
	const { conversation } = await pi.say(draft);
	expect(conversation).toMatch(/Start on the parser[\s\S]*\nBEFORE\nDURING-ONE\nDURING-TWO\n# go on/);
	expect(count(conversation, "BEFORE") + count(conversation, "DURING")).toBe(3);
});

test("while the draft waits, what extensions send is kept for the first run, also over a restart", async () => {
	const { pi, world, requests } = await started({ after: [JOBS] });
	const draft = await pi.draft("/handoff go on");
	await pi.say("/wake LATE-RESULT");
	await pi.prompt("/speak LATE-NUDGE");
	await until(() => count(pi.notices().join(), "together with the draft") === 2);
	expect(requests).toHaveLength(2);
	await pi.kill();
	const again = await startRpc(world, ["--continue"]);
	expect(again.editorTexts()).toEqual([draft]);
	const { conversation } = await again.say(draft);
	expect(conversation).toMatch(/\nLATE-RESULT\n\[extension, not the user\] LATE-NUDGE\n# go on/);
});

test.each(["/handoff --resume", "/handoff --next", "again"])("a late result is not lost by %s", async (command) => {
	const { pi } = await started({ after: [JOBS] });
	await pi.draft("/handoff go on");
	await pi.say("/wake LATE-RESULT");
	if (command !== "again") await pi.prompt("/handoff --back");
	const { conversation } = await pi.hop(command === "again" ? "/handoff a better goal" : command);
	expect(count(conversation, "LATE-RESULT")).toBe(1);
});

const nudge = `{ customType: "loop", content: "Keep going.", display: true }`;
test.each([
	["a prompt after each run", `pi.on("agent_settled", () => more() && pi.sendUserMessage("Keep going."))`],
	[
		"a waking message after each run",
		`pi.on("agent_settled", () => more() && pi.sendMessage(${nudge}, { triggerTurn: true }))`,
	],
	[
		"a follow-up at each end",
		`pi.on("agent_end", () => more() && pi.sendMessage(${nudge}, { deliverAs: "followUp" }))`,
	],
	[
		"a continuation before settling",
		`pi.on("agent_before_settle", () => more() ? { entries: [{ type: "custom_message", ...${nudge} }], continue: true } : undefined)`,
	],
])("/handoff starts after the current run of an extension's loop by %s", async (_name, hook) => {
	const { pi, world, requests } = await open({
		before: [extension(`let left = 20; const more = () => left-- > 0; ${hook};`)],
	});
	const second = gate(world, ({ last }) => last === "Keep going.");
	pi.prompt("Work on the goal.");
	await second.reached();
	const drafted = pi.draft("/handoff go on");
	await pi.notice(/when the current run ends/);
	second.release();
	expect(await drafted).toContain("SCRIPTED-NOTES");
	expect(requests.filter(({ isWriter }) => !isWriter)).toHaveLength(2);
});

test("a hold keeps the tool's handoff in this session, with its reason, and a note joins the record", async () => {
	const { pi, world, parent } = await started({ after: [DEPLOY] });
	expect(await act(world, pi, "Hand off.", [handoffCall()])).toEqual([expect.stringContaining("A-DEPLOY-IS-RUNNING")]);
	await pi.notice(/happens in this session.*A-DEPLOY-IS-RUNNING/);
	await pi.say(await until(() => pi.editorTexts()[0]));
	expect((await pi.state()).sessionId).toBe(parent.sessionId);
	await pi.prompt("/free");
	expect((await pi.hop()).conversation).toMatch(/Dev server[\s\S]*PORT-5173 for command 1/);
});

test.each([
	[/anyway/, true],
	[/^Wait/, true],
	[/^Cancel/, false],
])("a typed handoff asks about a hold, and %s is obeyed", async (choice, handsOff) => {
	const { pi, requests } = await started({ after: [DEPLOY], answer: choose(choice) });
	const done = pi.prompt("/handoff go on");
	if (choice.test("Wait")) {
		await until(() => pi.widgets().at(-1)?.includes("waiting for another extension: A-DEPLOY"));
		expect(requests).toHaveLength(1);
		await pi.prompt("/free");
	}
	await done;
	expect(pi.dialogs()).toMatchObject([{ title: expect.stringContaining("A-DEPLOY-IS-RUNNING") }]);
	expect([pi.editorTexts().length, requests.length]).toEqual(handsOff ? [1, 2] : [0, 1]);
});

test("on a hold an automatic handoff stays in this session, and a side session is not held", async () => {
	const settings = { handoff: { onCompaction: "handoff" } };
	const { pi, world, requests } = await open({
		after: [DEPLOY],
		contextWindow: 60_000,
		script: busyAgent(8),
		settings,
	});
	await pi.say("WORK");
	expect([requests.some(({ isCompaction }) => isCompaction), world.sessionFiles().length]).toEqual([false, 1]);
	expect(requests.at(-1).conversation).toContain("SCRIPTED-NOTES");
	await pi.prompt("/handoff --stay aside");
	expect([world.sessionFiles().length, pi.dialogs()]).toEqual([2, []]);
});

test("a listener may take its time, but one that hangs or fails does not stop the handoff", async () => {
	const slow = extension(`pi.events.on("handoff:prepare", (event) => {
		event.waitUntil(new Promise((done) => setTimeout(done, 100)).then(() => event.note("Slow", "IN-TIME")));
		event.waitUntil(new Promise(() => {}));
		event.waitUntil(Promise.reject(new Error("broken")));
	});`);
	expect((await (await started({ after: [slow] })).pi.hop()).conversation).toContain("IN-TIME");
});

test("a relay under pi -p waits out a hold that wakes nobody", async () => {
	const timer = extension(
		`pi.events.on("handoff:prepare", (event) => { if ((globalThis.asked = (globalThis.asked ?? 0) + 1) < 3) event.hold("BUSY"); });`,
	);
	const script = ({ last, afterTool }) => {
		if (last.startsWith("# go on")) return { text: "SUCCESSOR-DONE" };
		return afterTool ? { text: "Waiting." } : { tools: [handoffCall()] };
	};
	const world = await scratch({ after: [timer], script });
	expect(await runPrint(world, ["/handoff-relay Work."])).toMatchObject({ code: 0, stdout: "SUCCESSOR-DONE" });
});

test.each(["before", "after"])(
	"a goal and an import pass through a redactor that is loaded %s this one",
	async (order) => {
		const redactor = extension(`
		const redact = (value, secret) => JSON.parse(JSON.stringify(value).replaceAll(secret, "[redacted]"));
		pi.on("context", ({ messages }) => ({ messages: redact(messages, "CLIENT-7731") }));
		pi.on("before_provider_request", ({ payload }) => redact(payload, "HOST-5520"));
		pi.on("before_provider_headers", ({ headers }) => { headers["x-team"] = "billing"; });`);
		const { pi, world, requests } = await started({ [order]: [redactor] });
		const items = [user("CLIENT-7731 is on HOST-5520, port 48213."), reply("Noted."), generateSession(40_000)];
		await pi.prompt(`/handoff-import ${writeSession(world, "source", items)} about CLIENT-7731`);
		expect(requests[1].text).toContain("[redacted] is on [redacted], port 48213");
		await pi.hop("/handoff bill CLIENT-7731");
		expect(requests.flatMap(({ text }) => text.match(/CLIENT-7731|HOST-5520/g) ?? [])).toEqual([]);
		expect(requests.map(({ headers }) => headers["x-team"])).toEqual(Array(4).fill("billing"));
	},
);

/** Registers a provider as the session starts: in every session, or in the first alone. */
async function onPrivateModel(goneAt) {
	const world = await scratch();
	const config = JSON.stringify(world.config("/private", "secret"));
	const register = `if (reason !== "${goneAt}") pi.registerProvider("local", ${config})`;
	const pi = await startRpc(world, [
		"-e",
		world.write("late.ts", extension(`pi.on("session_start", ({ reason }) => { ${register}; });`)),
	]);
	await until(async () => (await pi.call({ type: "set_model", provider: "local", modelId: "secret" })).success);
	await pi.say("A confidential plan.");
	return { pi, models: () => world.requests.map(({ body }) => body.model) };
}

test("a provider that is registered late gets the brief", async () => {
	const { pi, models } = await onPrivateModel("never");
	await pi.say("/handoff --go --writer none go on");
	expect(models()).toEqual(["secret", "secret"]);
});

test("if the provider is gone, the brief goes to another only when the user insists", async () => {
	const { pi, models } = await onPrivateModel("new");
	const draft = await pi.draft("/handoff --go --writer none go on");
	await pi.notice(/not sent, because local\/secret is not available.*Enter to send it to scripted\/main/);
	expect(models()).toEqual(["secret"]);
	await pi.say(draft);
	expect(models()).toEqual(["secret", "main"]);
});

test.each([
	["never", ["secret", "secret", "secret"]],
	["resume", ["secret", "secret"]],
])("starting over goes back to the parent's own provider or nowhere (gone at: %s)", async (goneAt, expected) => {
	const { pi, models } = await onPrivateModel(goneAt);
	await pi.draft("/handoff one");
	await pi.prompt("/handoff two");
	expect(models()).toEqual(expected);
	expect(pi.notices().at(-1)).toMatch(goneAt === "never" ? /draft is in the editor/ : /This session ran on it/);
});

test("a relay that is resumed from another session stays with its own provider", async () => {
	const { pi, models } = await onPrivateModel("never");
	await pi.say("/handoff-relay Work.");
	await pi.call({ type: "new_session" });
	await pi.say("/handoff-relay --resume");
	expect(models()).toEqual(["secret", "secret", "secret"]);
});

test.each(["before", "after"])(
	"beside an extension that rewrites input (%s), drafts start and authors hold",
	async (order) => {
		const stamp = extension(`pi.on("input", ({ text }) =>
		text.startsWith("note:") ? { action: "handled" } : { action: "transform", text: "(10:42) " + text });`);
		const { pi, world } = await open({ [order]: [stamp, JOBS] });
		const run = gate(world, () => true);
		await pi.prompt("Start.");
		await run.reached();
		for (const text of ["note: swallowed", "/speak MACHINE", "PERSON"])
			await pi.prompt(text, { streamingBehavior: "followUp" });
		run.release();
		await pi.idle();
		const { conversation } = await pi.say("/handoff --go --writer none go on");
		const labels = ["MACHINE", "PERSON"].map((words) => labelOf(conversation, `.10:42. ${words}`));
		expect(labels).toEqual([expect.stringMatching(/extension/), "user"]);
	},
);

test("a result that is queued as the run ends is not lost to a waiting handoff", async () => {
	const lint = extension(`const off = pi.on("agent_end", () => {
		off();
		pi.sendMessage({ customType: "lint", content: "LINT-RESULT", display: true }, { triggerTurn: true, deliverAs: "followUp" });
	});`);
	const { pi, world } = await open({ after: [lint] });
	const run = gate(world, () => true);
	await pi.prompt("Work.");
	await run.reached();
	const drafted = pi.draft("/handoff --writer none go on");
	await pi.notice(/will start when/);
	run.release();
	expect(count((await pi.say(await drafted)).conversation, "LINT-RESULT")).toBe(1);
});

test("a loop that wakes the successor again and again gets one notice, and lets the draft through", async () => {
	const loop = extension(`let isOn;
		const wake = () => isOn && pi.sendMessage({ customType: "loop", content: "Keep going.", display: true }, { triggerTurn: true });
		pi.registerCommand("loop", { handler: async () => { isOn = true; wake(); } });
		pi.on("after_provider_response", () => { isOn = false; });
		pi.on("agent_settled", wake);`);
	const { pi, requests } = await started({ after: [loop] });
	const draft = await pi.draft("/handoff --writer none go on");
	await pi.prompt("/loop");
	await until(() => pi.events.filter(({ type }) => type === "agent_settled").length >= 4);
	await pi.prompt(draft, { streamingBehavior: "steer" });
	expect((await until(() => requests[1])).conversation).toContain("# go on");
	expect(count(pi.notices().join(), "Another extension")).toBe(1);
});

test("a template that happens to hold an extension's queued words is not taken for them", async () => {
	const world = await scratch({ after: [JOBS] });
	world.write("agent/prompts/ship.md", "ASK before you push to main");
	const pi = await startRpc(world);
	const run = gate(world, () => true);
	await pi.prompt("Start.");
	await run.reached();
	await pi.prompt("/speak push to main");
	await pi.prompt("/ship", { streamingBehavior: "steer" });
	run.release();
	await pi.idle();
	const { conversation } = await pi.hop("/handoff --writer none");
	expect(["ASK before", "push to main"].map((words) => labelOf(conversation, words))).toEqual([
		expect.stringMatching(/template/),
		expect.stringMatching(/extension/),
	]);
});
