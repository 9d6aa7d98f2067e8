/** Small local models ramble, think aloud and chat. None of that may pass for notes. */
import { expect, test } from "vitest";
import { formOf } from "../extensions/handoff/notes/templates.ts";
import { count, extension, gate, open, scratch, started } from "./support/fixtures.ts";
import { generateSession } from "./support/generate.ts";
import { NOTES } from "./support/provider.ts";
import { writeSession } from "./support/sessions.ts";
import { hasProgram, startTui } from "./support/tui.ts";

const HEADED = "At most 200 words:\n\n## Critical Context\n\n## Next Steps";
const FREE = "Say in a few bullets where the work stands.";

test.each([
	"Sure! How can I help you today?",
	"Keep: 24, 13",
	"<think>The user wants notes.\n## Next Steps\nMaybe",
	"<think>\n## Next Steps\n</think>\nHello!",
	'<tool_call>\n{"name": "read", "arguments": {"path": "a.ts"}}\n</tool_call>',
	"I will save them.\n<function=write>\n## Next Steps\n1. Go.\n</function>",
	'```json\n{"name": "bash"}\n```',
	'[TOOL_CALLS]bash[ARGS]{"command": "ls"}\nKeep: 1',
])("%j is not notes, under any template", (reply) => {
	expect([formOf(HEADED).extract(reply), formOf(FREE).extract(reply)]).toEqual([undefined, undefined]);
});

test.each([
	[HEADED, "## 다음 단계\n1. 계속.\n\nKeep: 3"],
	[HEADED, "**Nächste Schritte**\n1. Weiter."],
	[HEADED, "Next steps:\n1. Parse `</think>` too.\n<div> is the trap."],
	[FREE, "The parser is done.\nKeep:"],
	[FREE, "- Parser done.\n- Lexer next."],
])("under %j, %j is notes, also after thinking", (template, notes) => {
	for (const before of ["", "<think>\n## Draft\n</think>\n\n", "Let me see.\n</think>\n"]) {
		expect(formOf(template).extract(before + notes)).toBe(notes);
	}
});

test("a template that allows more words gets more room", () => {
	const [short, long] = ["200", "1,400"].map((words) => formOf(`At most ${words} words.`).mostTokens);
	expect([short < 2000, long > 1400 * 3, formOf(FREE).mostTokens < long]).toEqual([true, true, true]);
});

test.each([
	["anthropic-messages", "agent"],
	["openai-completions", "agent"],
	["openai-completions", "scripted/other"],
])("on %s, the writer %s that repeats itself is cut off each time, and nothing is compacted", async (api, writer) => {
	const script = ({ isWriter }) => (isWriter ? { text: `## Next Steps\n${"1. Again.\n".repeat(20_000)}` } : undefined);
	const { pi, requests } = await started({ api, script, items: generateSession(30_000), args: ["--thinking", "off"] });
	expect(await pi.told(`/handoff --writer ${writer} go on`)).toEqual([
		expect.stringMatching(/far more than its template/),
	]);
	await pi.idle();
	expect(requests.slice(1).map(({ usage }) => usage.output < 2000)).toEqual([true, true, true]);
});

test("small talk is asked for again, and thinking is taken off the notes", async () => {
	const replies = ["Happy to help! What would you like?", `<think>MUSING</think>\n${NOTES}`];
	const { pi } = await started({ script: ({ isWriter }) => (isWriter ? { text: replies.shift() } : undefined) });
	const draft = await pi.draft("/handoff go on");
	expect(["SCRIPTED-NOTES", "MUSING", "Happy"].map((part) => count(draft, part))).toEqual([1, 0, 0]);
});

test("a model that thinks although it is not declared to gets room for that", async () => {
	const text = `<think>${"Hm. ".repeat(2500)}</think>\n${NOTES}`;
	const { pi } = await started({
		model: { reasoning: false },
		script: ({ isWriter }) => (isWriter ? { text } : undefined),
	});
	expect(await pi.draft("/handoff go on")).toContain("SCRIPTED-NOTES");
});

const LAST_REPLY = extension(`const show = (_event, ctx) => {
	const { message } = ctx.sessionManager.getEntries().findLast(({ message }) => message?.role === "assistant");
	ctx.ui.notify("last: " + message.content.map(({ text }) => text).join(""));
};
pi.on("session_shutdown", show);
pi.on("agent_end", show);`);

test.each([
	["a handoff", (pi) => pi.draft("/handoff go on")],
	["an import", (pi, world) => pi.prompt(`/handoff-import ${writeSession(world, "side", generateSession(40_000))}`)],
])(
	"an extension that reads the last reply gets the agent's own, also after %s with a bad reply",
	async (_name, step) => {
		const { pi, world, requests } = await open({ after: [LAST_REPLY] });
		gate(world, () => true).release({ text: "Fixed the parser." });
		await pi.say("Fix it.");
		gate(world).release({ text: "Hello!" });
		await step(pi, world);
		const seen = pi.notices().filter((notice) => notice.startsWith("last: "));
		expect([requests.length, seen.length > 1, new Set(seen)]).toEqual([3, true, new Set(["last: Fixed the parser."])]);
	},
);

test.skipIf(!hasProgram("tmux"))("the terminal does not show that reply twice, also after a reload", async () => {
	const world = await scratch({ script: ({ isWriter }) => (isWriter ? undefined : { text: "Fixed the parser." }) });
	const tui = await startTui(world);
	await tui.submit("Fix it.");
	await tui.sees(/Fixed the parser/);
	await tui.submit("/handoff --out brief.md");
	await tui.sees(/Notes were written here[\s\S]*brief\.md/);
	expect(count(tui.screen(), "Fixed the parser")).toBe(1);
	await tui.submit("/reload");
	await tui.sees(/Reloaded/);
	expect(count(tui.screen(), "Fixed the parser")).toBe(1);
});
