/** The demo's session and its scripted model. */
import { generateSession } from "../support/generate.ts";
import { writeSession } from "../support/sessions.ts";
import { createWorld } from "../support/world.ts";

const NOTES = `## Critical Context
- These notes are scripted: no real model is involved.
- Half done: \`src/refund/\`. Every other module handles each item once.
- Decided: results are kept per request. A global cache served stale totals.

## Next Steps
1. Give the rest of \`src/refund/\` the same treatment, then run \`npm test\`.
2. Show the user the plan before any schema change.`;

const HELP = `(Scripted model.) I only know a few tricks:
- End a message with "?", and I look it up in the earlier sessions.
- \`/handoff --out HANDOFF.md\` writes the brief to a file.
- "please hand off" has me hand off, and "fill the context" brings up the offer at auto-compaction.`;

/** Leads a newcomer through a handoff and its review, a lookup, a handoff in place and a side task. */
const GUIDE = `export default (pi) => {
	function show(_event, ctx) {
		const entries = ctx.sessionManager.getEntries();
		const has = (type) => entries.some(({ customType }) => customType === type);
		const isSent = (from) => entries.slice(from).some(({ message }) => message?.role === "user");
		const inPlace = entries.findIndex(({ details }) => details?.isHere);
		const steps = [
			[has("handoff-record"), "/handoff finish the refund code"],
			[has("handoff-struck") || isSent(0), "alt+r, then ↓, space to strike a part out, and esc"],
			[isSent(0), "Enter, to send the draft"],
			[entries.some(({ message }) => message?.toolName === "session_query"), "asking: What about vendor?"],
			[inPlace >= 0, "/handoff --here now the tests"],
			[isSent(inPlace), "Enter, to go on in this session"],
			[entries.some(({ data }) => data?.isSide), "/handoff --stay write the docs"],
		];
		const [, next = "/handoff --status, --next or --settings"] = steps.find(([isDone]) => !isDone) ?? [];
		ctx.ui.setStatus("demo", \`Scripted demo. Try \${next}\`);
	}
	let timer;
	pi.on("session_start", (event, ctx) => { timer = setInterval(show, 200, event, ctx); });
	pi.on("session_shutdown", () => clearInterval(timer));
};`;

function script(request) {
	const say = (text) => ({ text, chunkMs: 40 });
	const call = (name, input) => ({ tools: [{ name, input }] });
	if (request.isCompaction) return say(NOTES);
	if (request.isWriter) {
		const files = request.last.match(/^\d+(?= file )/gm) ?? [];
		return say(`${NOTES}\n\nKeep: ${files.slice(-2).join(", ")}`);
	}
	if (/^fill the context|NEXT-LOG\s*$/i.test(request.last) && request.total < 190_000) {
		return call("bash", { command: "seq -f 'line %g of a long build log, scripted for the demo' 900; echo NEXT-LOG" });
	}
	if (request.afterTool) return say("(Scripted model.) The result is above.");
	if (request.last.startsWith("#")) return say(HELP);
	if (/hand (this |it )?off/i.test(request.last))
		return call("handoff", { goal: "Finish the refund code", notes: NOTES });
	if (!request.last.endsWith("?")) return say(HELP);
	return call("session_query", { question: request.last, keywords: request.last.match(/\w+/g).at(-1) });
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
