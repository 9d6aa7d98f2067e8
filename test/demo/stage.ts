/** The demo's session and its scripted model. */
import { generateSession } from "../support/generate.ts";
import { writeSession } from "../support/sessions.ts";
import { createWorld } from "../support/world.ts";

const NOTES = `(Scripted notes: no real model is involved.)

Every module done so far handles each item once. \`src/refund/\` is half done.
Results are kept per request: a global cache was tried, and served stale totals.

Next steps:
1. Give the rest of \`src/refund/\` the same treatment, then run \`npm test\`.
2. Show the user the plan before any schema change.`;

const HELP = `(Scripted model.) I only know a few tricks:
- End a message with "?", and I look it up in the earlier sessions.
- \`/handoff --stay write the docs\` spins off a side session, and \`/handoff --next\` opens it.
- \`/handoff --out HANDOFF.md\` writes the brief to a file.
- "please hand off" has me hand off, and "fill the context" brings up the offer at auto-compaction.`;

/** Leads a newcomer from a handoff to a lookup and on to a side session. */
const GUIDE = `export default (pi) => {
	function show(_event, ctx) {
		const entries = ctx.sessionManager.getEntries();
		const steps = [
			[entries.some(({ customType }) => customType === "handoff-record"), "/handoff finish the refund code"],
			[entries.some(({ message }) => message?.role === "user"), "Enter, to send the draft"],
			[entries.some(({ message }) => message?.toolName === "session_query"), "asking: What about vendor?"],
			[entries.some(({ data }) => data?.isSide), "/handoff --stay write the docs"],
		];
		const [, next = "/handoff --status, --next or --settings"] = steps.find(([isDone]) => !isDone) ?? [];
		ctx.ui.setStatus("demo", \`Demo with a scripted model. Try \${next}\`);
	}
	let timer;
	pi.on("session_start", (event, ctx) => { timer = setInterval(show, 200, event, ctx); });
	pi.on("session_shutdown", () => clearInterval(timer));
};`;

function script(request) {
	const say = (text) => ({ text, chunkMs: 40 });
	const call = (name, input) => ({ tools: [{ name, input }] });
	if (request.isWriter || request.isCompaction) return say(NOTES);
	if (request.last.startsWith("Question: ")) {
		return say(`(Scripted reader.) One of the passages that I was given:\n\n> ${request.last.split("\n")[3]}`);
	}
	if (/^fill the context|NEXT-LOG\s*$/i.test(request.last) && request.total < 190_000) {
		return call("bash", { command: "seq -f 'line %g of a long build log, scripted for the demo' 900; echo NEXT-LOG" });
	}
	if (request.afterTool) return say("(Scripted model.) The result is above.");
	if (request.last.startsWith("#")) return say(HELP);
	if (/hand (this |it )?off/i.test(request.last))
		return call("handoff", { goal: "Finish the refund code", notes: NOTES });
	return request.last.endsWith("?") ? call("session_query", { question: request.last }) : say(HELP);
}

export async function startDemo() {
	const world = await createWorld({ script, after: [GUIDE], settings: { quietStartup: true } });
	const items = generateSession(120_000);
	for (const block of items.flatMap(({ content }) => content)) {
		if (block.arguments?.path) world.write(`project/${block.arguments.path}`, "export {};\n");
	}
	const file = writeSession(world, "demo", [{ type: "session_info", name: "Billing clean-up" }, items]);
	return { world, args: ["--session", file] };
}
