/** Builds records in this process, which is all that a test of their content needs. */
import { itemsOf } from "../../extensions/handoff/record/items.ts";
import { titleOf } from "../../extensions/handoff/record/picks.ts";
import { buildRecord } from "../../extensions/handoff/record/record.ts";
import { branchOf } from "../../extensions/shared/session/file.ts";
import { stepsOfEntries } from "../../extensions/shared/session/steps.ts";
import { NOTES } from "./provider.ts";
import { sessionText, tool } from "./sessions.ts";

/** `keep` picks items by their titles. Without it, nobody has picked. */
export function orderFor(items, { cwd = "/project", keep, ...order } = {}) {
	const [header, ...entries] = sessionText(items, { cwd })
		.trim()
		.split("\n")
		.map((line) => JSON.parse(line));
	const session = { ref: { id: "parent", path: "/parent.jsonl" }, header, entries, leafId: entries.at(-1)?.id };
	const steps = stepsOfEntries(branchOf(session));
	const picks = keep?.map((pattern) => ({ item: itemsOf(steps, cwd).findLast((item) => pattern.test(titleOf(item))) }));
	const defaults = { goal: "", notes: "", budget: 14_000, preface: "# Record", attachments: [], canQuery: true };
	const choice = picks && { picks, time: Date.now() };
	return { session, entries: branchOf(session), steps, choice, files: "log", ...defaults, ...order };
}

export const recordOf = async (items, order) => (await buildRecord(orderFor(items, order))).text;

/** The text under the heading that starts with `title`, or "" if there is none. */
export const section = (record, title) => record.split(`\n## ${title}`)[1]?.split("\n## ")[0] ?? "";

export const times = (length, make) => Array.from({ length }, (_, at) => make(at));

export const run = (command, output = "(no output)", code = 0) =>
	tool("bash", { command }, code ? `${output}\n\nCommand exited with code ${code}` : output, { isError: code !== 0 });

/** Routine work: a search, a read and an edit in each round. */
export const chores = (rounds) =>
	times(rounds, (n) => [
		...run(`rg -n "widget${n}" src`, `src/part-${n}.ts:3: widget${n}()`),
		...tool("read", { path: `src/caller-${n}.ts` }, times(60, (line) => `const v${n}_${line} = ${line};`).join("\n")),
		...tool("edit", { path: `src/part-${n}.ts`, oldText: `widget${n}()`, newText: "gadget()" }),
	]).flat();

/** A writer that keeps, for each pattern, the last item whose line matches. */
export const picking =
	(...patterns) =>
	({ isWriter, last }) => {
		const list = last.match(/^<items>$[\s\S]*^<\/items>$/m)?.[0].split("\n") ?? [];
		const numbers = patterns.flatMap((pattern) => list.findLast((line) => pattern.test(line))?.split(" ", 1) ?? []);
		return isWriter ? { text: `${NOTES}\n\nKeep: ${numbers.join(", ")}` } : undefined;
	};
