import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { condense } from "../extensions/handoff/notes/condense.ts";
import { branchOf, readSession } from "../extensions/shared/session/file.ts";
import { fullText, stepsOfEntries } from "../extensions/shared/session/steps.ts";
import { clip, tail, tokens } from "../extensions/shared/text/text.ts";
import { scratch } from "./support/fixtures.ts";
import { orderFor, recordOf } from "./support/records.ts";
import { assistant, compaction, reply, sessionText, tool, user } from "./support/sessions.ts";

fc.configureGlobal({ seed: 20_270_102, numRuns: 150 });

const piece = fc.oneof(
	fc.string({ unit: "grapheme" }),
	fc.lorem(),
	fc.constantFrom("\n", "ok", "Never. ", "?", "\u2028", "한국어"),
);
const text = fc
	.tuple(fc.array(piece, { minLength: 1, maxLength: 5 }), fc.oneof(fc.constant(1), fc.integer({ min: 1, max: 200 })))
	.map(([parts, times]) => parts.join(" ").repeat(times));
const item = fc.oneof(
	text.map(user),
	text.map(reply),
	fc
		.tuple(fc.constantFrom("read", "write", "ask_user"), text, text)
		.map(([name, path, output]) => tool(name, { path: path.slice(0, 300).toWellFormed() }, output)),
	fc
		.tuple(text, fc.boolean())
		.map(([output, isError]) =>
			tool("bash", { command: `npm test ${output.slice(0, 9).toWellFormed()}` }, output, { isError }),
		),
	fc.constantFrom(compaction("e0"), assistant([], "aborted")),
);
const items = fc.array(item, { minLength: 1, maxLength: 60, size: "medium" });

describe("the session reader", () => {
	async function reader() {
		const world = await scratch();
		return async (content) => {
			const path = world.write("session.jsonl", content);
			const session = await readSession(path);
			expect(readFileSync(path, "utf8")).toBe(content.toWellFormed());
			return { ...session, steps: stepsOfEntries(branchOf(session)) };
		};
	}

	test("gives the same steps however the file was saved", async () => {
		const read = await reader();
		const savings = [
			(file) => `\uFEFF${file}`,
			(file) => file.replaceAll("\n", "\r\n"),
			(file) => `\n${file.replaceAll("\n", "\n \n")}`,
			(file) => file.trimEnd(),
			(file) => `${file}{"type":"message","id":"torn","mess`,
			(file) => file.replace(/\n(?=\{"type":"message")/, ""),
			(file) => file.replace('"parentId":null', '"parentId":"e1"'),
			(file) => file.replace('"version":3,', "").replace(/"id":"e\d+","parentId":[^,]*,/g, ""),
		];
		await fc.assert(
			fc.asyncProperty(items, fc.constantFrom(...savings), async (list, save) => {
				const file = sessionText(list);
				const { steps, damaged } = await read(save(file));
				expect([steps, damaged]).toEqual([(await read(file)).steps, 0]);
			}),
		);
	});

	test("keeps every other message around a line that holds anything at all", async () => {
		const read = await reader();
		const odd = fc.record({
			type: fc.constantFrom("message", "custom_message", "context_edit", "compaction"),
			id: fc.constant("odd"),
			content: fc.jsonValue(),
			replacement: fc.jsonValue(),
			message: fc.record(
				{
					role: fc.constantFrom("user", "assistant", "toolResult", "custom", "bashExecution", "compactionSummary"),
					content: fc.jsonValue(),
				},
				{ requiredKeys: [] },
			),
		});
		const junk = fc.oneof(
			fc.string(),
			fc.json(),
			odd.map((entry) => JSON.stringify(entry)),
		);
		const lines = sessionText(["a", "b", "c", "d", "e"].map(user)).split("\n");
		await fc.assert(
			fc.asyncProperty(fc.integer({ min: 1, max: 4 }), junk, async (at, line) => {
				const { steps } = await read(lines.with(at, line).join("\n"));
				expect(steps.map((step) => fullText(step).trim())).toEqual(
					expect.arrayContaining(["a", "b", "c", "d", "e"].toSpliced(at - 1, 1)),
				);
			}),
			{ numRuns: 600 },
		);
	});
});

describe("budgets", () => {
	test("cut text fits and stays well formed", async () => {
		await fc.assert(
			fc.property(
				text,
				fc.double({ min: 0, max: 300, noNaN: true }),
				fc.constantFrom(clip, tail),
				(whole, budget, cut) => {
					expect([tokens(cut(whole, budget)) <= budget, cut(whole, budget).isWellFormed()]).toEqual([true, true]);
				},
			),
		);
	});

	test("the record never passes its cap, and always holds the last short request", async () => {
		await fc.assert(
			fc.asyncProperty(items, text, fc.integer({ min: 500, max: 6000 }), async (list, goal, budget) => {
				const request = user("THE LAST REQUEST, which is longer than a bare answer");
				const attachments = [{ title: goal, text: goal }];
				const record = await recordOf([...list, request], { goal, budget, attachments, preface: "x".repeat(400) });
				expect([tokens(record) <= budget, record.isWellFormed()]).toEqual([true, true]);
				expect(record).toContain("THE LAST REQUEST");
			}),
		);
	});

	test("a condensed transcript never passes its budget by more than its tags", async () => {
		await fc.assert(
			fc.property(items, fc.integer({ min: 1000, max: 16_000 }), (list, budget) => {
				expect(tokens(condense(orderFor(list).steps, "", "", budget))).toBeLessThanOrEqual(budget + 10);
			}),
		);
	});
});
