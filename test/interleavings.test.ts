/** Random mixes of the three ways in with everything that can get in their way, against the real pi. */
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { handoffCall } from "./support/agents.ts";
import { count, open } from "./support/fixtures.ts";
import { NOTES } from "./support/provider.ts";
import { entriesOf, until } from "./support/world.ts";

const SEED = Number(process.env.SEED ?? 2027);
const RUNS = Number(process.env.RUNS ?? 12);

// pi refuses to reload during a run or a switch.
const MEDDLER = `let veto; export default (pi) => {
	pi.registerCommand("veto", { handler: async () => { veto = true; } });
	pi.registerCommand("again", { handler: async (_args, ctx) => { try { await ctx.reload(); } catch {} } });
	pi.on("session_before_switch", () => (veto ? ((veto = false), { cancel: true }) : undefined));
};`;
const WAYS = ["command", "go", "aside", "tool", "bare tool", "offer", "here", "here at once", "here with no notes"];
const TROUBLES = ["type", "type", "type", "abort", "cancel", "401", "529", "empty", "veto", "new", "reload", "command"];
const round = fc.record({
	way: fc.constantFrom(...WAYS),
	troubles: fc.array(fc.tuple(fc.constantFrom(...TROUBLES), fc.nat(40)), { maxLength: 4, size: "max" }),
});
const plans = await fc.sample(fc.array(round, { minLength: 4, maxLength: 4 }), {
	seed: SEED,
	numRuns: RUNS,
	unbiased: true,
});

test.each(plans.map((plan, at) => [at, plan]))("interleaving %i", async (at, plan) => {
	const faults = [];
	const script = async ({ last, isWriter, isCompaction }) => {
		if (isWriter) return sleep(60, faults.shift() ?? { text: NOTES });
		if (isCompaction) return { text: "Compacted." };
		if (last === "tool") return { tools: [handoffCall()] };
		if (last === "bare tool") return { tools: [handoffCall({ notes: undefined, start: at % 4 === 1 })] };
		return last === "offer" ? { text: "a long answer ".repeat(13_000) } : undefined;
	};
	const { pi, world } = await open({
		contextWindow: 60_000,
		model: { maxTokens: 50_000 },
		script,
		after: [MEDDLER],
		settings: { handoff: { destination: at % 2 ? "here" : "new" } },
		answer: ({ options }) => options?.[0],
	});
	const typed = [];
	const calls = [];
	let editorsRead = 0;
	/** A draft from before a `/new` is resumed from its parent, so it must not be sent in the new session as well. */
	let editorsLeft = 0;

	/** Waits until pi has nothing in progress, then sends what is in the editor, as a user would. */
	async function calm() {
		await Promise.all(calls.splice(0));
		await until(async () => {
			const before = pi.events.length;
			await sleep(150);
			const isQuiet = pi.events.length === before && !(await pi.state()).isStreaming;
			return (
				isQuiet && /^Context/.test(((await pi.told("/handoff --status"))[0] ?? "").replace(/[\s\S]*in progress/, ""))
			);
		});
		const unread = pi.editorTexts().slice(editorsRead);
		editorsRead += unread.length;
		const firstUnread = editorsRead - unread.length;
		const isDraft = (text) => /\*\*(Parent session|Handed off in this session)/.test(text);
		for (const [at, text] of unread.entries()) {
			// A second `/handoff` replaces the draft before it.
			const isCurrent = firstUnread + at >= editorsLeft && at === unread.findLastIndex(isDraft);
			if (isCurrent || !isDraft(text)) await pi.say(text);
		}
		if (unread.length > 0) await calm();
	}

	const commands = {
		command: "/handoff",
		go: "/handoff --go",
		aside: "/handoff --writer scripted/other",
		here: "/handoff --here",
		"here at once": "/handoff --here --go",
		"here with no notes": "/handoff --here --writer none",
		cancel: "/handoff --cancel",
		veto: "/veto",
		reload: "/again",
	};
	const FAULTS = {
		401: { status: 401, message: "no" },
		529: { status: 529, message: "Overloaded" },
		empty: { text: " " },
	};
	for (const { way, troubles } of plan) {
		await pi.say("Hello.");
		await calm();
		const begun = pi.next(({ method }) => method === "setWidget");
		calls.push(pi.prompt(commands[way] ?? way));
		await begun;
		for (const [trouble, delay] of troubles) {
			await sleep(delay);
			if (FAULTS[trouble]) faults.push(FAULTS[trouble]);
			else if (commands[trouble]) calls.push(pi.prompt(commands[trouble]));
			else if (trouble === "abort") await pi.call({ type: "abort" });
			else if (trouble === "new") {
				if (!(await pi.call({ type: "new_session" })).data.cancelled) editorsLeft = pi.editorTexts().length;
			} else {
				typed.push(`TYPED-${typed.length}.`);
				await pi.prompt(typed.at(-1), { streamingBehavior: "steer" });
			}
			if (trouble === "reload") await calls.at(-1);
		}
		await calm();
		// Whatever was vetoed or left behind can be resumed from its own session.
		for (const file of world.sessionFiles().filter((each) => isUnsent(world, each))) {
			await until(async () => !(await pi.call({ type: "switch_session", sessionPath: file })).data.cancelled);
			// A session whose own draft waits shows it as it opens.
			await calm();
			if (isUnsent(world, file)) await pi.prompt("/handoff --resume");
			await calm();
		}
	}

	const sessions = world.sessionFiles().map(entriesOf);
	const arrivals = sessions
		.flat()
		.filter(({ customType, details }) => customType === "handoff-record" || details?.isHere)
		.map(({ details }) => details.id);
	expect(arrivals, "at most one successor a handoff").toEqual([...new Set(arrivals)]);
	// A message that a parent logged but never answered moves on to its successor.
	const answered = sessions.flatMap((entries) => {
		const moved = entries.flatMap(({ customType, data }) =>
			customType === "handoff-brief" ? data.unanswered.map(({ text }) => text) : [],
		);
		return entries
			.flatMap(({ message }) => (message?.role === "user" ? message.content[0].text : []))
			.filter((text) => !moved.includes(text));
	});
	expect(
		typed.map((text) => `${text} ${count(answered.join(), text)}`),
		"no text lost or doubled",
	).toEqual(typed.map((text) => `${text} 1`));
	for (const { body, isWriter, isCompaction, conversation } of world.requests) {
		expect(conversation).not.toContain("A handoff was started here");
		expect(count(conversation, "\n<goal>\n")).toBe(isWriter && !isCompaction ? 1 : 0);
		expect(JSON.stringify(body.messages.filter(({ role }) => role === "assistant"))).not.toContain("SCRIPTED-NOTES");
	}
});

function isUnsent(world, file) {
	const last = entriesOf(file).findLast(({ details, message }) => details?.isHere || message?.role === "user");
	if (last?.details && !last.details.isSent) return true;
	const id = entriesOf(file).findLast(({ customType }) => customType === "handoff-brief")?.data.id;
	return id && !world.sessionFiles().some((other) => other !== file && readFileSync(other, "utf8").includes(id));
}
