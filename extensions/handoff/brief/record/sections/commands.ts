/** Commands that recur, in their latest form, since they show how work is checked and committed. And the last few others. */
import type { CommandRun } from "../../../../shared/facts.ts";
import { maskAndStripEscapes } from "../../../../shared/mask.ts";
import { type Call, callsOf, type Step } from "../../../../shared/steps.ts";
import { changedBy } from "../../../../shared/touched-files.ts";
import { latestSteps } from "../calls.ts";
import { lastLines } from "../cuts.ts";
import { type Offer, type Section, WORTH } from "../section.ts";
import { commandOf, endingOf, fromProject, habitsIn, outputOf, storedForm } from "../shell.ts";

const MOST = { recurring: 8, recent: 5 };
/** A run is old once files have changed since, and this many changes and commands have followed it. */
const OLD_AFTER = 20;
const TOKENS = { command: 70, output: 30, storedOutput: 60 };
/** What is left of the worth of a command that was run once, for each later one. */
const FADING = 0.9;
/** What a run adds to a habit's weight. What is run straight after an edit is usually how work is checked. */
const WEIGHT = { afterChange: 3, withoutSubcommand: 0.5, oldest: 0.3, least: 1.5 };

export const commands: Section = {
	title: "Earlier commands, oldest first",
	intro: () => "The latest run of each. Files may have changed since.",
	cap: 0.2,
	offers(source) {
		const shownLater = new Set(runsIn(latestSteps(source)).map(({ call }) => storedForm(call)));
		return source.facts.commands.flatMap(({ command, ending, output, runs }, place, all): Offer | [] => {
			if (shownLater.has(command)) return [];
			return {
				place,
				worth: runs > 1 ? WORTH.words - 1 / runs : WORTH.words * FADING ** (all.length - place),
				label: [runs > 1 ? "recurs" : "run", ending].filter(Boolean).join(", "),
				subject: { text: fromProject(command, source.cwd), most: TOKENS.command },
				text: output,
				most: TOKENS.output,
				cut: lastLines,
			};
		});
	},
};

/** Oldest first. `earlier` are the commands of previous hops. */
export function collectCommands(steps: Step[], earlier: CommandRun[]): CommandRun[] {
	const allChanges = callsOf(steps).filter((call) => changedBy(call).length > 0).length;
	// Only the few that are kept are worth masking and cutting, hence `stored`.
	const all = [
		...earlier.map((run) => ({ line: run.command, runs: run.runs, weight: run.runs, stored: () => run })),
		...runsIn(steps).map(({ call, script, changes }, at, runs) => ({
			line: commandOf(call) ?? "",
			runs: 1,
			weight: changes > (runs[at - 1]?.changes ?? 0) ? WEIGHT.afterChange : 1,
			stored: () =>
				storedRun(call, script, allChanges > changes && allChanges - changes + runs.length - at > OLD_AFTER),
		})),
	];
	const kept = recurring(all);
	const lastRuns = [...new Map(all.map(({ line }, at) => [line, at])).values()].sort((a, b) => a - b);
	for (const at of lastRuns.slice(-MOST.recent)) kept.set(at, kept.get(at) ?? 1);
	return all.flatMap(({ stored }, at) => (kept.has(at) ? { ...stored(), runs: kept.get(at) ?? 1 } : []));
}

/** Each command with the number of file changes before it. `script` is the call that it is inside of, or itself. */
function runsIn(steps: Step[]): { call: Call; script: Call; changes: number }[] {
	let changes = 0;
	return steps
		.filter((step) => step.kind === "tool")
		.flatMap((script) =>
			[...script.nested, script].flatMap((call) => {
				changes += Math.sign(changedBy(call).length);
				return commandOf(call) === undefined ? [] : { call, script, changes };
			}),
		);
}

/** A command inside a script has no output but the script's. An old outcome would show failures long since fixed. */
function storedRun(call: Call, script: Call, isOld: boolean): Omit<CommandRun, "runs"> {
	if (isOld) return { command: storedForm(call), ending: "long ago", output: "" };
	const output = maskAndStripEscapes(outputOf(call.text ? call : script));
	const ending = [endingOf(call), call !== script && "in a script"].filter(Boolean).join(", ");
	return { command: storedForm(call), ending, output: lastLines(output, TOKENS.storedOutput) };
}

/** The positions of the latest lines of the strongest habits, each with its habit's number of runs. */
function recurring(all: { line: string; runs: number; weight: number }[]): Map<number, number> {
	const habits = new Map<string, { last: number; runs: number; weight: number }>();
	for (const [at, { line, runs, weight }] of all.entries()) {
		for (const { name, hasSubcommand } of habitsIn(line)) {
			const strength = hasSubcommand ? 1 : WEIGHT.withoutSubcommand;
			const before = habits.get(name) ?? { runs: 0, weight: 0 };
			const added = weight * strength * (WEIGHT.oldest + at / all.length);
			habits.set(name, { last: at, runs: before.runs + runs, weight: before.weight + added });
		}
	}
	const kept = new Map<number, number>();
	for (const { last, runs, weight } of [...habits.values()].sort((a, b) => b.weight - a.weight)) {
		if (runs > 1 && weight > WEIGHT.least && kept.size < MOST.recurring && !kept.has(last)) kept.set(last, runs);
	}
	return kept;
}
