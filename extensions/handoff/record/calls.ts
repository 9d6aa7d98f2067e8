/** The last tool calls, and earlier commands. They are quoted, and never judged. */
import type { CommandRun } from "../../shared/session/facts.ts";
import { type Call, EXIT_LINE, fullText, type Step, subjectOf } from "../../shared/session/steps.ts";
import { changedBy, readBy } from "../../shared/session/touched-files.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { clip, tokens } from "../../shared/text/text.ts";
import { isAsking, isRemark } from "./conversation-items.ts";
import { lastLines } from "./cuts.ts";
import type { Entry, Page, ReferenceOf } from "./page.ts";

const SHARE = { calls: 0.12, remarks: 0.05, commands: 0.05 };
/** In the middle of a run, the calls are all there is to go on. */
const MOST = { afterAReply: 6, midRun: 12, nested: 8, recentCommands: 5, repeatedCommands: 3 };
const TOKENS = { output: 100, storedCommand: 120, storedOutput: 40 };

export function commandOf({ args }: Call): string | undefined {
	return [args.command, args.cmd].find((value) => typeof value === "string");
}

/** What pi recorded of how a call ended. Empty if it reported no error and no exit code. */
function endingOf({ exitCode, outcome }: Call): string {
	if (exitCode !== undefined) return `exit ${exitCode}`;
	return { ok: "", error: "error", unfinished: "no result" }[outcome];
}

export function labelOfCall(call: Call): string {
	return [call.name, endingOf(call)].filter(Boolean).join(", ");
}

/** Without the line that the label repeats. */
export function outputOf({ text, exitCode }: Call): string {
	return (exitCode ? text.replace(EXIT_LINE, "") : text).trimEnd();
}

interface ShownCall {
	entry: Entry;
	isWhole: boolean;
}

/** Adds the last calls and the agent's remarks since the last request. Returns the calls that it added. */
export function addLastCalls(page: Page, steps: Step[], referenceOf: ReferenceOf): Map<Step, ShownCall> {
	const last = steps.findLast(({ kind }) => kind === "agent" || kind === "tool");
	let callsLeft = last?.kind === "agent" && last.isClosing ? MOST.afterAReply : MOST.midRun;
	const [forCalls, forRemarks] = [page.allow(SHARE.calls), page.allow(SHARE.remarks)];
	const request = steps.findLastIndex(({ kind }) => kind === "user");
	const added = new Map<Step, ShownCall>();
	for (let place = steps.length - 1; place >= 0 && (callsLeft > 0 || place > request); place--) {
		const step = steps[place] as Step;
		const at = { section: "calls", place } as const;
		if (place === request && added.size > 0) forCalls.whole({ ...at, label: "the last request came here", text: "" });
		if (isRemark(step) && place > request) forRemarks.whole({ ...at, label: "agent", text: step.text });
		if (step.kind !== "tool" || isAsking(step) || step.name === "handoff" || callsLeft-- <= 0) continue;
		const entry = { ...at, ...quotedCall(step), ref: referenceOf(step) };
		const isWhole = tokens(fullText(step)) <= TOKENS.output;
		if (forCalls.upTo(entry, TOKENS.output)) added.set(step, { entry, isWhole });
		// pi keeps no output of the calls inside a script, so they come before the script's own.
		for (const [nth, call] of step.nested.slice(-MOST.nested).entries()) {
			const label = `${labelOfCall(call)}, inside the next ${step.name} call`;
			forCalls.upTo({ ...at, ...quotedCall(call), label, place: place - 0.5 + nth / 100 }, TOKENS.output);
		}
	}
	return added;
}

function quotedCall(call: Call): Pick<Entry, "label" | "subject" | "text"> {
	const isAboutAFile = readBy(call).length + changedBy(call).length > 0;
	return {
		label: labelOfCall(call),
		subject: commandOf(call) ?? subjectOf(call),
		text: isAboutAFile ? "" : outputOf(call),
	};
}

/** The latest commands, and those that were run most often, which show how work is checked. Oldest first. */
export function commandsOf(steps: Step[], earlier: CommandRun[], referenceOf: ReferenceOf): CommandRun[] {
	/** Only the few that are kept are worth masking and cutting, hence the function. */
	const all = new Map(earlier.map((run) => [run.command, { runs: run.runs, stored: (): CommandRun => run }]));
	for (const step of steps.filter((each) => each.kind === "tool")) {
		for (const call of [...step.nested, step]) {
			const command = commandOf(call)?.trim();
			if (!command) continue;
			const runs = (all.get(command)?.runs ?? 0) + 1;
			all.delete(command);
			all.set(command, { runs, stored: () => ({ ...storedRun(call, step, runs), ref: referenceOf(step) }) });
		}
	}
	const runs = [...all.values()];
	const repeated = runs.filter((run) => run.runs > 1).reverse();
	const kept = [
		...repeated.sort((a, b) => b.runs - a.runs).slice(0, MOST.repeatedCommands),
		...runs.slice(-MOST.recentCommands),
	];
	return runs.filter((run) => kept.includes(run)).map(({ stored }) => stored());
}

/** A command inside a script has no output but the script's. */
function storedRun(call: Call, script: Call, runs: number): CommandRun {
	const ending = [endingOf(call), call !== script && "in a script"].filter(Boolean).join(", ");
	const output = lastLines(maskAndStripEscapes(outputOf(call.text ? call : script)), TOKENS.storedOutput);
	return { command: storedCommand(call), ending, output, runs };
}

function storedCommand(call: Call): string {
	return clip(maskAndStripEscapes(commandOf(call) ?? "").trim(), TOKENS.storedCommand);
}

/** `shown` are the steps that the record has already. */
export function addCommands(page: Page, commands: CommandRun[], shown: Step[]): void {
	const room = page.allow(SHARE.commands);
	const calls = shown.flatMap((step) => (step.kind === "tool" ? [step, ...step.nested] : []));
	const present = new Set(calls.map(storedCommand));
	for (const [place, { command, ending, output, runs, ref }] of [...commands.entries()].reverse()) {
		const label = [runs > 1 ? `run ${runs} times` : "run", ending].filter(Boolean).join(", ");
		if (!present.has(command)) room.whole({ section: "commands", place, label, subject: command, text: output, ref });
	}
}
