/** Between the handoff and Enter: starting over, resuming later, names, and what the successor has room for. */
import { existsSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { bash } from "./support/agents.ts";
import { choose, count, draftHolding, gate, open, scratch, started } from "./support/fixtures.ts";
import { callTool, runPrint, startRpc } from "./support/pi.ts";
import { reply, user } from "./support/sessions.ts";
import { entriesOf, until } from "./support/world.ts";

test("a second /handoff before Enter starts over from the parent, with what was held", async () => {
	const { pi, world, parent, requests } = await started();
	await draftHolding(world, pi, "/handoff write the docs", "HELD");
	expect(await pi.told("/handoff --model nobody/nothing x")).toEqual([expect.stringMatching(/Unknown model/)]);
	const { conversation } = await pi.hop("/handoff -- fix the lexer --go");
	expect(requests[2].last).toContain("fix the lexer --go");
	expect(["write the docs", "Start on the parser", "HELD"].map((part) => count(conversation, part))).toEqual([0, 1, 1]);
	expect(entriesOf((await pi.state()).sessionFile)[0].parentSession).toBe(parent.sessionFile);
	expect(pi.notices().join()).not.toContain("never sent");
});

test("with no parent to go back to, it keeps the notes and calls no model", async () => {
	const { pi, requests } = await started({ args: ["--no-session"] });
	await pi.draft("/handoff write the docs");
	const { conversation } = await pi.hop("/handoff fix the lexer");
	expect(conversation).toMatch(/Start on the parser[\s\S]*# fix the lexer[\s\S]*SCRIPTED-NOTES/);
	expect(requests).toHaveLength(3);
});

test("--next opens an unsent draft, and --resume brings along what was said since", async () => {
	const { pi, requests } = await started();
	const draft = await pi.draft("/handoff go on");
	await pi.prompt("/handoff --back");
	expect(await pi.draft("/handoff --next")).toBe(draft);
	await pi.prompt("/handoff --back");
	await pi.say("From now on, leave the lexer alone.");
	const { conversation } = await pi.hop("/handoff --resume");
	expect(conversation).toMatch(
		/leave the lexer alone[\s\S]*# go on[\s\S]*written before the last messages[\s\S]*SCRIPTED-NOTES/,
	);
	expect(requests).toHaveLength(4);
});

test("the user's name for a session carries on, and no two are the same", async () => {
	const { pi } = await started();
	await pi.call({ type: "set_session_name", name: "Billing" });
	const names = [];
	for (const goal of ["", "", "fix it", "fix it", ""]) {
		await pi.hop(`/handoff --writer none ${goal}`);
		names.push((await pi.state()).sessionName);
	}
	expect(names).toEqual([
		"Billing (2)",
		"Billing (3)",
		"Billing: fix it",
		"Billing: fix it (2)",
		"Billing: fix it (3)",
	]);
});

test("a request that the user stopped is history, and one that failed is asked again", async () => {
	const { pi, world } = await started();
	const run = gate(world, () => true);
	await pi.prompt("DROP the database.");
	await run.reached();
	await pi.call({ type: "abort" });
	gate(world, () => true).release({ status: 401, message: "no" });
	await pi.say("LIST the tables.");
	const { conversation, last } = await pi.hop("/handoff --writer none go on");
	expect(conversation).toMatch(/\[user[^\]]*stopped[^\]]*\] DROP the database/);
	expect([last.includes("DROP"), last.endsWith("LIST the tables.")]).toEqual([false, true]);
});

test("an unanswered paste larger than the window is cut to fit, and its reference opens the rest", async () => {
	const paste = `What is wrong here?\n${Array.from({ length: 9000 }, (_, n) => `request ${n} was served in good time`).join("\n")}`;
	const { pi, world } = await open({ contextWindow: 60_000, items: [user("Hello."), reply("Hi."), user(paste)] });
	const first = await pi.hop("/handoff --writer none go on");
	expect([first.failed, first.total < 43_000]).toEqual([undefined, true]);
	const [, around] = first.last.match(/session_query around "(\S+)"/);
	expect((await callTool(world, pi, "session_query", { around })).text).toContain("What is wrong here?");
	expect(await pi.told(`/handoff ${paste}`)).toEqual([expect.stringMatching(/goal is longer than the 31k tokens/)]);
});

function smallSteps(steps) {
	let done = 0;
	return ({ isWriter }) => {
		if (isWriter) return undefined;
		return done++ < steps
			? { tools: [bash(`seq -f 'step ${done} line %g of a noisy log ......' 60`)] }
			: { text: "ALL-DONE" };
	};
}

test.each([
	[8192, ["/handoff-relay --max-steps 30 Work."], {}],
	[16_384, ["/handoff-relay Work."], {}],
	[16_384, ["Work."], { onCompaction: "handoff" }],
])(
	"in a window of %i, %j with %j finishes, and every request leaves room to reply",
	async (contextWindow, prompts, handoff) => {
		const world = await scratch({ contextWindow, script: smallSteps(contextWindow / 500), settings: { handoff } });
		expect(await runPrint(world, prompts)).toMatchObject({ code: 0, stdout: "ALL-DONE" });
		expect(world.sessionFiles().length).toBeGreaterThan(1);
		expect(Math.min(...world.requests.map(({ body }) => body.max_tokens))).toBeGreaterThan(500);
	},
);

test("a window too small to compact gets the offer too", async () => {
	const { pi } = await open({ contextWindow: 16_384, script: smallSteps(40), answer: choose(/new session/) });
	expect(await pi.draft("Work.")).toContain("SCRIPTED-NOTES");
	expect(pi.dialogs()[0].options).not.toContain("Compact context");
});

test("a typed handoff waits for a !command, whose output then comes along", async () => {
	const { pi, world } = await started();
	pi.call({ type: "bash", command: "touch begun; until [ -e go ]; do sleep 0.02; done; echo BUILD-$((6*7))" });
	await until(() => existsSync(`${world.project}/begun`));
	const drafted = pi.draft("/handoff --writer none go on");
	await pi.notice(/will start when !touch begun/);
	world.write("project/go", "");
	expect((await pi.say(await drafted)).conversation).toContain("BUILD-42");
});

test.skipIf(!existsSync("/dev/full")).each(["agent", "scripted/other"])(
	"on a full disk, with writer %s, the cause is named and held text comes back",
	async (writer) => {
		const world = await scratch();
		const pi = await startRpc(world);
		await pi.say("Start.");
		const { sessionFile } = await pi.state();
		const writing = gate(world);
		pi.prompt(`/handoff --writer ${writer} go on`);
		await writing.reached();
		renameSync(sessionFile, `${sessionFile}.kept`);
		symlinkSync("/dev/full", sessionFile);
		await pi.prompt("HELD");
		writing.release();
		const notice = await pi.notice(/^Handoff/);
		expect(notice).toMatch(/^Handoff failed.*ENOSPC/);
		expect(notice).not.toMatch(/--resume|--writer none/);
		expect(await until(() => pi.editorTexts().length > 0 && pi.editorTexts())).toEqual(["HELD"]);
	},
);

test("a failure stays above the editor until the next input", async () => {
	const { pi } = await started({
		script: ({ isWriter }) => (isWriter ? { status: 401, message: "bad key" } : undefined),
	});
	await pi.prompt("/handoff go on");
	await pi.idle();
	expect(pi.widgets().at(-1)).toMatch(/^Handoff failed.*bad key/);
	await pi.say("Carry on.");
	expect(pi.widgets().at(-1)).toBeUndefined();
});

test("an open request survives a second goal and an export, where there is no parent to go back to", async () => {
	const { pi, world } = await started({ args: ["--no-session"] });
	gate(world, () => true).release({ status: 401, message: "no" });
	await pi.say("OPEN-REQUEST");
	await pi.draft("/handoff one");
	await pi.prompt("/handoff --out brief.md");
	expect(count(readFileSync(`${world.project}/brief.md`, "utf8"), "OPEN-REQUEST")).toBe(1);
	expect(count((await pi.hop("/handoff two")).conversation, "OPEN-REQUEST")).toBe(1);
});

test("what is sent between two sessions comes back in the editor", async () => {
	const slow = `export default async (pi) => {
		pi.on("session_shutdown", (_event, ctx) => ctx.ui.notify("closing"));
		if (globalThis.isSlow) await new Promise((done) => setTimeout(done, 1000));
		pi.registerCommand("slow", { handler: async () => { globalThis.isSlow = true; } });
	};`;
	const { pi } = await started({ after: [slow] });
	await pi.draft("/handoff --writer none one");
	await pi.prompt("/slow");
	const closed = pi.next(({ message }) => message === "closing");
	const back = pi.prompt("/handoff --back");
	await closed;
	expect(await pi.draft("STRAY")).toBe("STRAY");
	await back;
});

test("a request that the user stopped while pi waited to retry is history too", async () => {
	const { pi, world } = await started({ settings: { retry: { baseDelayMs: 60_000 } } });
	gate(world, () => true).release({ status: 529, message: "Overloaded" });
	await Promise.all([pi.next(({ type }) => type === "auto_retry_start"), pi.prompt("DROP the database.")]);
	await pi.call({ type: "abort" });
	const { conversation, last } = await pi.hop("/handoff --writer none go on");
	expect([/stopped[^\]]*\] DROP/.test(conversation), last.includes("DROP")]).toEqual([true, false]);
});

test("a paste that overfills a window too small to compact is handed off before it is sent", async () => {
	const { pi, requests } = await started({ contextWindow: 16_384, settings: { handoff: { onCompaction: "handoff" } } });
	await pi.prompt(`Why?\n${"a line that was served\n".repeat(3000)}`);
	await until(() => requests.some(({ last, isWriter }) => !isWriter && last.includes("too long for the window")));
	expect(requests.filter(({ failed }) => failed)).toEqual([]);
});

test("a !command that never ends holds up only one handoff", async () => {
	const broken = `export default (pi) => pi.on("user_bash", () => ({ operations: { exec: async () => { throw new Error("down"); } } }));`;
	const { pi } = await started({ after: [broken] });
	await pi.call({ type: "bash", command: "ls" });
	pi.prompt("/handoff --writer none go on");
	await pi.notice(/cancel and hand off again/);
	await pi.prompt("/handoff --cancel");
	expect(await pi.draft("/handoff --writer none go on")).toContain("# go on");
});

test("only a goal that the user gave may pass for an approval", async () => {
	const { pi, requests } = await started();
	for (const command of ["/handoff --out a.md yes, do it", "/handoff --out a.md"]) await pi.prompt(command);
	expect(requests.slice(1).map(({ last }) => last.includes("the user's next message"))).toEqual([true, false]);
});
