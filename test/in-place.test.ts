import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { bash, busyAgent, handoffCall } from "./support/agents.ts";
import { choose, count, draftHolding, extension, gate, IMAGE, open, scratch, started } from "./support/fixtures.ts";
import { generateSession } from "./support/generate.ts";
import { callTool, runPrint, startRpc } from "./support/pi.ts";
import { entriesOf, PACKAGE, PI_PACKAGE, until } from "./support/world.ts";

const SMALL = { contextWindow: 60_000 };
const RECORD = "Record of this session so far";
const LISTENER = extension(`pi.on("session_compact", (_event, ctx) => ctx.ui.notify("HEARD"));`);
const holding = (options = "") => extension(`pi.events.on("handoff:prepare", ({ hold }) => hold("BUSY"${options}));`);
const hopsIn = (file) => entriesOf(file).filter(({ details }) => details?.isHere);
const lastText = async (pi) => (await pi.call({ type: "get_last_assistant_text" })).data.text;
const wasAborted = (pi) => pi.events.some(({ type, aborted }) => type === "agent_settled" && aborted);

/** As `busyAgent`, which also carries on from a record. */
function tirelessAgent(steps) {
	const work = busyAgent(steps);
	return (request) => {
		const isResumed =
			!request.isCompaction &&
			/Record of this session|A relay is on|Carry on with the work|<image>$/.test(request.last);
		return request.isWriter ? undefined : work(isResumed ? { last: "WORK" } : request);
	};
}

test.each([
	["agent", 60_000],
	["none", 60_000],
	["none", 0],
	["scripted/other", 0],
])("--here with writer %s after %i tokens: the draft waits, and the words cross later hops", async (writer, size) => {
	const { pi, parent, requests } = await started({
		items: size ? generateSession(size) : undefined,
		after: [LISTENER],
	});
	const draft = await pi.draft(`/handoff --here --writer ${writer} THE-GOAL`);
	expect(requests).toHaveLength(writer === "none" ? 1 : 2);
	expect(pi.notices().includes("HEARD")).toBe(size > 0);
	const first = await pi.say(`${draft}\nMY-ADDITION`);
	expect(first.total).toBeLessThan(20_000);
	expect([RECORD, "THE-GOAL", "Start on the parser."].map((part) => count(first.text, part))).toEqual([1, 1, 1]);
	expect((await pi.state()).sessionId).toBe(parent.sessionId);
	for (const flag of ["--here", "--new"]) {
		const { text } = await pi.hop(`/handoff ${flag} --writer none`);
		expect(["MY-ADDITION", "Start on the parser."].map((part) => count(text, part))).toEqual([1, 1]);
	}
});

test("the setting chooses the destination, --new overrides it, and --go and --model apply", async () => {
	const { pi, world, requests } = await started({ settings: { handoff: { destination: "here" } } });
	await pi.prompt("/handoff --go --model scripted/other THE-GOAL");
	await until(() => requests[2]);
	await pi.idle();
	expect([requests[2].body.model, count(requests[2].text, "THE-GOAL")]).toEqual(["other", 1]);
	expect(world.sessionFiles()).toHaveLength(1);
	await pi.hop("/handoff --new");
	expect(world.sessionFiles()).toHaveLength(2);
});

test("held input joins the draft, which survives a crash and arrives once", async () => {
	const { pi, world, parent } = await started();
	const draft = await draftHolding(world, pi, "/handoff --here go on", "HELD-TEXT");
	expect(draft).toMatch(/SCRIPTED-NOTES[\s\S]*HELD-TEXT/);
	await pi.kill();
	const again = await startRpc(world, ["--session", parent.sessionFile]);
	expect(again.editorTexts()).toEqual([draft]);
	expect(count((await again.say(draft)).text, "HELD-TEXT")).toBe(1);
	expect(await again.draft("/handoff --writer none")).not.toContain("HELD-TEXT");
});

test("a cancelled handoff leaves the context as it was", async () => {
	const { pi, world, parent } = await started();
	const writer = gate(world);
	const handoff = pi.prompt("/handoff --here");
	await writer.reached();
	await pi.prompt("HELD-TEXT");
	await Promise.all([pi.prompt("/handoff --cancel"), handoff]);
	expect([pi.editorTexts(), hopsIn(parent.sessionFile)]).toEqual([["HELD-TEXT"], []]);
});

test("session_query reaches what the record left out", async () => {
	const { pi, world } = await open({ settings: { handoff: { recordTokens: 500 } } });
	await callTool(world, pi, "bash", { command: "seq 3000; echo staging port $((48000 + 213)); seq 900" });
	expect((await pi.hop("/handoff --here")).text).not.toContain("48213");
	expect((await callTool(world, pi, "session_query", { question: "staging port" })).text).toContain("48213");
});

test.each([
	["agent", { onCompaction: "handoff" }],
	["none", { onCompaction: "handoff" }],
	["scripted/other", { onCompaction: "handoff" }],
	["agent", { autoPercent: 55 }],
	["none", { autoPercent: 55 }],
])("writer %s with %j: one run goes on to its end", async (writer, handoff) => {
	const settings = { handoff: { ...handoff, writer, destination: "here" } };
	const { pi, world, requests } = await open({ ...SMALL, script: tirelessAgent(14), settings, after: [LISTENER] });
	await pi.say("WORK, and never edit the Makefile.");
	const hops = hopsIn(world.sessionFiles()[0]);
	expect([await lastText(pi), wasAborted(pi), hops.length > 1]).toEqual(["ALL-DONE", false, true]);
	expect(requests.filter(({ isWriter }) => !isWriter)).toHaveLength(15);
	expect(requests.some(({ failed }) => failed)).toBe(false);
	expect(count(requests.at(-1).text, "never edit the Makefile")).toBe(1);
	expect(pi.notices()).toEqual(handoff.onCompaction ? hops.map(() => "HEARD") : []);
});

/** Sends "HELD-TEXT" while the notes of an automatic handoff are being written. */
async function holdInRun(handoff, items = undefined, images = []) {
	const settings = { handoff: { destination: "here", ...handoff } };
	const opened = await open({ ...SMALL, script: tirelessAgent(8), settings, items });
	const writer = gate(opened.world);
	const finished = opened.pi.say("WORK", { images });
	await writer.reached();
	await opened.pi.prompt("HELD-TEXT", { streamingBehavior: "steer" });
	return { ...opened, writer, finished };
}

test.each([
	[{ onCompaction: "handoff" }, 0],
	[{ onCompaction: "handoff" }, 50_000],
	[{ autoPercent: 55 }, 0],
	[{ autoPercent: 55, destination: "new" }, 0],
])("stopping the run with %j after %i tokens stops another model's notes", async (handoff, size) => {
	const items = size ? generateSession(size) : undefined;
	const { pi, world, finished } = await holdInRun({ ...handoff, writer: "scripted/other" }, items);
	await Promise.all([pi.call({ type: "abort" }), finished]);
	expect([pi.editorTexts(), pi.notices()]).toEqual([["HELD-TEXT"], ["Handoff cancelled."]]);
	expect(world.sessionFiles().map(hopsIn)).toEqual([[]]);
});

test.each(["agent", "scripted/other"])("what is held while %s writes is read before the work goes on", async (name) => {
	const { writer, finished, requests } = await holdInRun({ onCompaction: "handoff", writer: name });
	writer.release();
	await finished;
	expect(requests.find(({ text }) => text.includes(RECORD)).last).toContain("HELD-TEXT");
});

test.each([16_000, 20_000])("with no writer, a run outlasts a window of %i tokens", async (contextWindow) => {
	const settings = { handoff: { onCompaction: "handoff", destination: "here", writer: "none" } };
	const { pi, requests } = await open({ contextWindow, script: tirelessAgent(4), settings });
	await pi.say("WORK");
	expect(await lastText(pi)).toBe("ALL-DONE");
	expect(requests.map(({ body }) => body.max_tokens > 1000)).toEqual(Array(5).fill(true));
});

test("a reply for which the old context had no room is asked for again", async () => {
	const settings = { handoff: { onCompaction: "handoff", destination: "here", writer: "none" } };
	const { pi } = await started({ contextWindow: 20_000, items: generateSession(9000), settings });
	await pi.say(`THE-PASTE ${"word ".repeat(5200)}`);
	expect(await lastText(pi)).toBe("Done.");
});

test("a handoff at autoPercent that was cancelled does not begin again in that run", async () => {
	const { pi, finished, requests } = await holdInRun({ autoPercent: 55, writer: "scripted/other" });
	await Promise.all([pi.prompt("/handoff --cancel"), finished]);
	expect(requests.filter(({ isWriter }) => isWriter)).toHaveLength(1);
});

test.each([
	[40, 7],
	[1, 5],
])("at autoPercent %i, an unattended run gets %i handoffs in place", async (autoPercent, hops) => {
	const settings = { handoff: { autoPercent, destination: "here", writer: "none" } };
	const { pi, world } = await open({ ...SMALL, script: tirelessAgent(21), settings, answer: choose(/Compact/) });
	await pi.say("WORK");
	expect(hopsIn(world.sessionFiles()[0])).toHaveLength(hops);
});

test.each([{ onCompaction: "handoff" }, { autoPercent: 55 }])(
	"with %j, the request's image and held input come together",
	async (handoff) => {
		const { writer, finished, requests } = await holdInRun(handoff, undefined, [IMAGE]);
		writer.release();
		await finished;
		const { conversation } = requests.find(({ text }) => text.includes(RECORD));
		expect(["<image>", "HELD-TEXT"].map((part) => count(conversation, part))).toEqual([1, 1]);
	},
);

test("a queued follow-up still waits for the work to end", async () => {
	const settings = { handoff: { onCompaction: "handoff", destination: "here" } };
	const { pi, world, requests } = await open({ ...SMALL, script: tirelessAgent(8), settings });
	const run = gate(world, ({ last }) => last.includes("step 2 line"));
	const finished = pi.say("WORK");
	await run.reached();
	await pi.prompt("QUEUED", { streamingBehavior: "followUp" });
	run.release(busyAgent(1)({ last: "WORK" }));
	await finished;
	expect(requests.at(-1).conversation).toMatch(/Record of this session[\s\S]*ALL-DONE\nQUEUED$/);
});

test("another extension's compaction does not displace the brief", async () => {
	const theirs = extension(
		`pi.on("session_before_compact", ({ preparation }) => ({ compaction: { ...preparation, summary: "THEIRS" } }));`,
	);
	const { pi } = await started({ items: generateSession(60_000), after: [theirs] });
	const { text } = await pi.hop("/handoff --here");
	expect([count(text, RECORD), count(text, "THEIRS")]).toEqual([1, 0]);
});

test("the offer before a prompt: the prompt and its image stay, and queued messages follow", async () => {
	const { pi, world, requests } = await open({
		...SMALL,
		items: generateSession(50_000),
		answer: choose(/this session/),
	});
	const writer = gate(world);
	const finished = pi.say("JUST-SENT", { images: [IMAGE] });
	await writer.reached();
	await pi.prompt("HELD-TEXT", { streamingBehavior: "steer" });
	writer.release();
	await finished;
	const { conversation } = requests.at(-1);
	const parts = [RECORD, "SCRIPTED-NOTES", "JUST-SENT", "<image>", "HELD-TEXT"];
	expect(parts.map((part) => count(conversation, part))).toEqual([1, 1, 1, 1, 1]);
	// Some chat templates refuse two user messages in a row.
	expect(requests.at(-1).body.messages).toHaveLength(1);
	expect([wasAborted(pi), pi.dialogs()[0].options[0]]).toEqual([false, "Handoff in this session"]);
});

test.each(["agent", "none"])("a prompt larger than the window is shortened, with writer %s", async (writer) => {
	const settings = { handoff: { onCompaction: "handoff", destination: "here", writer } };
	const { pi, requests } = await started({ ...SMALL, items: generateSession(25_000), settings });
	await pi.say(`THE-PASTE ${"word ".repeat(60_000)}`);
	expect([await lastText(pi), count(requests.at(-1).text, "THE-PASTE")]).toEqual(["Done.", 1]);
});

test.each([
	[{ start: true }, 0],
	[{ start: true, notes: undefined }, 0],
	[{}, 1],
])("the tool with %j, beside another call", async (input, drafts) => {
	const script = ({ last }) =>
		last === "CALL" ? { tools: [handoffCall(input), bash("echo SIB$((1))LING")] } : undefined;
	const { pi, requests } = await open({ script, settings: { handoff: { destination: "here" } } });
	await pi.say("CALL");
	if (drafts) await pi.say(await until(() => pi.editorTexts()[0]));
	expect([pi.editorTexts().length, wasAborted(pi)]).toEqual([drafts, drafts > 0]);
	expect(requests.at(-1).text).toMatch(/Record of this session[\s\S]*SIB1LING[\s\S]*-NOTES/);
});

test("pi -p prints the answer that follows --here", async () => {
	const world = await scratch({ script: ({ text }) => (text.includes(RECORD) ? { text: "AFTER" } : undefined) });
	expect(await runPrint(world, ["Hello.", "/handoff --here"])).toMatchObject({ code: 0, stdout: "AFTER" });
});

test("a hold: a person is asked with this session first, and the tool stays here unasked", async () => {
	const { pi, world, parent } = await started({ after: [holding()], answer: ({ options }) => options[0] });
	expect((await pi.hop()).text).toContain(RECORD);
	world.provider.script = ({ last }) => (last === "CALL" ? { tools: [handoffCall({ start: true })] } : undefined);
	await pi.say("CALL");
	expect([pi.dialogs().length, hopsIn(parent.sessionFile).length, world.sessionFiles().length]).toEqual([1, 2, 1]);
});

test.each([
	["a process", ", { isProcess: true }", ({ text }) => ({ tools: [handoffCall({ notes: `${text.length}` })] })],
	["a result, in a full context,", "", tirelessAgent(99)],
])("a relay beside %s goes on in place, up to its limit", async (_name, options, agent) => {
	const script = (request) => (request.text.includes("relay is over") ? { text: "WRAPPED-UP" } : agent(request));
	const world = await scratch({ ...SMALL, script, after: [holding(options)] });
	const { stdout } = await runPrint(world, ["/handoff-relay --max-steps 2 WORK"]);
	expect([stdout, world.sessionFiles().map((file) => hopsIn(file).length)]).toEqual(["WRAPPED-UP", [2]]);
});

test.each([["CALL"], ["REVIEW"], ["/handoff THE-GOAL"], ["/handoff --writer none THE-GOAL"]])(
	"an SDK host that cannot switch gets %s in place, and its next prompt is answered",
	async (prompt) => {
		const calls = { CALL: { goal: "THE-GOAL", start: true }, REVIEW: { goal: "THE-GOAL", notes: undefined } };
		const script = ({ last }) => calls[last] && { tools: [handoffCall(calls[last])] };
		const world = await scratch({ script, settings: { packages: [PACKAGE] } });
		const host = world.write(
			"host.mjs",
			`const { session } = await (await import(${JSON.stringify(join(PI_PACKAGE, "dist/index.js"))})).createAgentSession();
			for (const prompt of process.argv.slice(2)) await session.prompt(prompt).then(() => session.waitForIdle());
			process.exit(0);`,
		);
		const options = { cwd: world.project, env: world.env, timeout: 80_000 };
		const { stderr } = await promisify(execFile)(process.execPath, [host, "Hello.", prompt, "And then?"], options);
		expect(stderr).toContain("the handoff happens in this one");
		expect(world.requests.at(-1).text).toMatch(/Record of this session[\s\S]*THE-GOAL[\s\S]*Done\.\nAnd then\?$/);
	},
);

test("so does a subagent's session within pi's own process", async () => {
	const script = ({ last }) => (last === "CALL" ? { tools: [handoffCall({ goal: "THE-GOAL" })] } : undefined);
	const parent = extension(`pi.registerCommand("child", { async handler() {
		const { session } = await (await import("@earendil-works/pi-coding-agent")).createAgentSession();
		await session.bindExtensions({});
		for (const prompt of ["Hello.", "CALL"]) await session.prompt(prompt).then(() => session.waitForIdle());
	} });`);
	const world = await scratch({ script, packages: [], after: [parent], settings: { packages: [PACKAGE] } });
	await runPrint(world, ["/child"]);
	expect(world.requests.at(-1).text).toMatch(/Record of this session[\s\S]*THE-GOAL/);
});

test.each([
	["runtime.newSession(options)", "runtime.fork(id)", "previous session"],
	["({ cancelled: true })", "({ cancelled: true })", "this session"],
	["({ cancelled: false })", "({ cancelled: false })", "this session"],
	["Promise.reject(new Error('unsupported'))", "Promise.reject(new Error('unsupported'))", "this session"],
])("an SDK host with /tree, whose new session is %s, gets its handoff", async (newSession, fork, heading) => {
	const world = await scratch({ settings: { packages: [PACKAGE] } });
	const host = world.write(
		"host.mjs",
		`import * as sdk from ${JSON.stringify(join(PI_PACKAGE, "dist/index.js"))};
		async function create({ cwd, ...options }) {
			const services = await sdk.createAgentSessionServices({ cwd });
			return { ...(await sdk.createAgentSessionFromServices({ ...options, services })), services, diagnostics: [] };
		}
		const [cwd, agentDir] = [process.cwd(), sdk.getAgentDir()];
		const runtime = await sdk.createAgentSessionRuntime(create, { cwd, agentDir, sessionManager: sdk.SessionManager.create(cwd) });
		const commandContextActions = {
			waitForIdle: () => runtime.session.waitForIdle(),
			navigateTree: (id) => runtime.session.navigateTree(id),
			newSession: async (options) => ${newSession},
			fork: async (id) => ${fork},
		};
		const bind = () => runtime.session.bindExtensions({ commandContextActions });
		runtime.setRebindSession(bind);
		await bind();
		for (const prompt of ["Hello.", "/handoff THE-GOAL"]) await runtime.session.prompt(prompt);
		process.exit(0);`,
	);
	await promisify(execFile)(process.execPath, [host], { cwd: world.project, env: world.env, timeout: 80_000 });
	expect(world.requests.at(-1).text).toMatch(new RegExp(`Record of (the )?${heading}[^]*THE-GOAL`));
});
