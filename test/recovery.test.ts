import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { count, gate, IMAGE, started, VETO_ONCE } from "./support/fixtures.ts";
import { startRpc } from "./support/pi.ts";
import { until } from "./support/world.ts";

const CLEAN = /^Start on the parser.\nDone.\nCarry on.\nImages .*\n<image>$/;
const RELOAD = `export default (pi) => pi.registerCommand("again", { handler: (_args, ctx) => ctx.reload() });`;

/** An extension that, at `event` of the first switch, leaves a mark and waits for the file `go`. */
const pauseAt = (event) => `import { existsSync, writeFileSync } from "node:fs";
export default (pi) => pi.on("${event}", async ({ reason }) => {
	if (reason !== "new" || existsSync("paused")) return;
	writeFileSync("paused", "");
	while (!existsSync("go")) await new Promise((done) => setTimeout(done, 5));
});`;
const paused = (world) => until(() => existsSync(join(world.project, "paused")));

async function writingWithHeld(options, command = "/handoff go on") {
	const opened = await started(options);
	const writer = gate(opened.world);
	opened.pi.prompt(command);
	await writer.reached();
	await opened.pi.prompt("HELD-ONE", { images: [IMAGE] });
	await opened.pi.prompt("HELD-TWO", { streamingBehavior: "followUp" });
	return { ...opened, writer };
}

test("held input is shown, follows the notes in order, and counts as the user's words later", async () => {
	const { pi, writer } = await writingWithHeld();
	expect(pi.events.findLast(({ method }) => method === "setWidget").widgetLines.slice(1)).toEqual([
		"2 messages held:",
		"- HELD-ONE",
		"- HELD-TWO",
	]);
	writer.release();
	const { conversation } = await pi.say(await until(() => pi.editorTexts()[0]));
	expect(conversation).toMatch(/SCRIPTED-NOTES[\s\S]*HELD-ONE\n\nHELD-TWO$/);
	expect([count(conversation, "HELD-ONE"), count(conversation, "<image>")]).toEqual([1, 1]);
	expect((await pi.hop()).conversation).toMatch(/\[user\] go on\s+HELD-ONE\s+HELD-TWO\n- \[agent\]/);
});

test.each(["session_before_switch", "session_shutdown", "session_start"])(
	"input at %s of the switch is not lost",
	async (event) => {
		const { pi, world } = await started({ after: [pauseAt(event)] });
		const drafted = pi.draft("/handoff go on");
		await paused(world);
		await pi.prompt("LATE");
		await pi.prompt("/handoff a second one");
		expect((await pi.call({ type: "new_session" })).data.cancelled).toBe(true);
		world.write("project/go", "");
		expect(count(await drafted, "LATE")).toBe(1);
		await pi.notice(/already in progress|Not run.*a second one/);
	},
);

test.each([
	["an abort", { type: "abort" }, "agent"],
	["--cancel", { type: "prompt", message: "/handoff --cancel" }, "agent"],
	["--cancel", { type: "prompt", message: "/handoff --cancel" }, "scripted/other"],
])("%s (%j, writer %s) returns held input to the editor, and starts no run", async (_name, command, writer) => {
	const { pi, requests, parent } = await writingWithHeld({}, `/handoff --writer ${writer} go on`);
	await pi.call(command);
	await pi.idle();
	expect([pi.editorTexts(), requests.length]).toEqual([["HELD-ONE\n\nHELD-TWO"], 2]);
	expect((await pi.say("Carry on.")).conversation).toMatch(CLEAN);
	expect([pi.notices(), (await pi.state()).sessionId]).toEqual([["Handoff cancelled."], parent.sessionId]);
});

test.each([
	["/new", { type: "new_session" }, "agent"],
	["/new", { type: "new_session" }, "scripted/other"],
	["a clone", { type: "clone" }, "agent"],
	["/reload", { type: "prompt", message: "/again" }, "scripted/other"],
])("%s (%j, writer %s) cancels cleanly and returns held input to the editor", async (_name, command, name) => {
	const { pi, writer } = await writingWithHeld({ after: [RELOAD] }, `/handoff --writer ${name} go on`);
	await pi.call(command);
	writer.release();
	expect((await pi.say("Carry on.")).conversation).not.toMatch(/HELD|SCRIPTED-NOTES|handoff was started/);
	expect([pi.editorTexts(), pi.notices()]).toEqual([["HELD-ONE\n\nHELD-TWO"], ["Handoff cancelled."]]);
});

test.each(["/nonsense now", "!touch x"])("held %s returns to the editor as text that pi will not run", async (text) => {
	const { pi, world } = await started();
	const writer = gate(world);
	pi.prompt("/handoff go on");
	await writer.reached();
	await pi.prompt(text);
	await pi.prompt("/handoff --cancel");
	expect(pi.editorTexts()).toEqual([`# Held during a handoff\n\n${text}`]);
});

test("a vetoed switch is reported, and --resume opens the same brief with no model call", async () => {
	const { pi, writer, requests } = await writingWithHeld({ after: [VETO_ONCE] });
	writer.release();
	await pi.notice(/another extension cancelled the switch[\s\S]*--resume/);
	expect(await pi.draft("/handoff --resume")).toMatch(/SCRIPTED-NOTES[\s\S]*HELD-ONE\n\nHELD-TWO$/);
	expect(requests).toHaveLength(2);
});

test("--resume in the successor brings back a wiped draft", async () => {
	const { pi } = await started();
	expect(await pi.draft("/handoff go on")).toBe(await pi.draft("/handoff --resume"));
});

test.each(["SIGKILL", "SIGTERM"])(
	"%s while writing: held input returns once, and the context is clean",
	async (signal) => {
		const { pi, world } = await writingWithHeld();
		await pi.kill(signal);
		const again = await startRpc(world, ["--continue"]);
		expect(again.editorTexts()).toEqual(["HELD-ONE\n\nHELD-TWO"]);
		expect((await again.say("Carry on.")).conversation).toMatch(CLEAN);
		await again.kill();
		expect((await startRpc(world, ["--continue"])).editorTexts()).toEqual([]);
	},
);

test.each(["session_before_switch", "session_shutdown", "session_start", "review"])(
	"kill -9 at %s: --resume has everything",
	async (stage) => {
		const { pi, world, writer, requests } = await writingWithHeld({
			after: stage === "review" ? [] : [pauseAt(stage)],
		});
		writer.release();
		await (stage === "review" ? until(() => pi.editorTexts()[0]) : paused(world));
		await pi.kill();
		const again = await startRpc(world, ["--continue"]);
		expect(again.notices()).toEqual([expect.stringMatching(/"go on" was never sent.*--resume/)]);
		const { conversation } = await again.hop("/handoff --resume");
		expect(
			["Start on the parser", "SCRIPTED-NOTES", "HELD-TWO", "<image>"].map((part) => count(conversation, part)),
		).toEqual([1, 1, 1, 1]);
		expect(requests).toHaveLength(3);
	},
);

test("kill -9 during the successor's first request: it reopens with its record and draft", async () => {
	const { pi, world } = await started();
	const first = gate(world, ({ last }) => last.startsWith("# go on"));
	pi.prompt("/handoff --go go on");
	await first.reached();
	await pi.kill();
	const again = await startRpc(world, ["--continue"]);
	expect((await again.say("Carry on.")).conversation).toMatch(
		/Start on the parser[\s\S]*SCRIPTED-NOTES[\s\S]*Carry on/,
	);
});
