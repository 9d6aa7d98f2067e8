/** The demo's session and its scripted model. */
import { generateSession } from "../support/generate.ts";
import { writeSession } from "../support/sessions.ts";
import { createWorld } from "../support/world.ts";

const NOTES = `## Progress
- (Scripted notes: no real model is involved.)
- Verified: every module done so far handles each item once, and \`npm test\` passes.

## Key Decisions
- Results are kept per request, not globally, because a global cache served stale totals.

## Next Steps
1. Give the remaining modules the same treatment.
2. Show the user the plan before any schema change.`;

const HELP = `(Scripted model.) I only know a few tricks:
- \`/handoff finish the refund code\` hands this session off, and so does "please hand off".
- After a handoff, end a message with "?" and I ask the parent session.
- "fill the context" brings up the offer at auto-compaction.`;

const BANNER = `export default (pi) => pi.on("session_start", (_event, ctx) =>
	ctx.ui.setStatus("demo", "Demo with a scripted model. Try /handoff finish the refund code"));`;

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
	const world = await createWorld({ script, after: [BANNER], settings: { quietStartup: true } });
	const items = generateSession(120_000);
	for (const block of items.flatMap(({ content }) => content)) {
		if (block.arguments?.path) world.write(`project/${block.arguments.path}`, "export {};\n");
	}
	const file = writeSession(world, "demo", [{ type: "session_info", name: "Billing clean-up" }, items]);
	return { world, args: ["--session", file] };
}
