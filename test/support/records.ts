/** Builds records in this process, which is all that a test of their content needs. */
import { buildRecord } from "../../extensions/handoff/brief/record/record.ts";
import { branchOf } from "../../extensions/shared/session-file.ts";
import { sessionText, tool } from "./sessions.ts";

export function orderFor(items, { cwd = "/project", ...order } = {}) {
	const [header, ...entries] = sessionText(items, { cwd })
		.trim()
		.split("\n")
		.map((line) => JSON.parse(line));
	const session = { ref: { id: "parent", path: "/parent.jsonl" }, header, entries, leafId: entries.at(-1)?.id };
	const defaults = { goal: "", notes: "", budget: 6000, preface: "# Record", attachments: [], canQuery: true };
	return { session, entries: branchOf(session), ...defaults, ...order };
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
