import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatArguments, parseArguments } from "../extensions/handoff/cli/flags.ts";

fc.configureGlobal({ seed: 20_270_102, numRuns: 150 });

describe("the flag parser", () => {
	const flags = { go: { help: "" }, model: { help: "", value: "MODEL" } };

	test("takes the text after the flags verbatim", async () => {
		const goal = fc
			.string({ unit: "grapheme" })
			.map((each) => each.trim())
			.filter((each) => !each.startsWith("--"));
		await fc.assert(
			fc.property(
				fc.boolean(),
				fc.stringMatching(/^[\w/:.=]+$/),
				fc.constantFrom(" ", "=", " \n"),
				goal,
				(go, model, gap, rest) => {
					const input = `${go ? "--go " : ""}--model${gap}${model} ${rest}`;
					expect(parseArguments(input, flags)).toEqual({ values: { model, ...(go && { go }) }, text: rest });
					expect(parseArguments(`-- ${input}`, flags)).toEqual({ values: {}, text: input.trim() });
				},
			),
		);
	});

	test("accepts any input, or refuses it in a sentence about a flag", async () => {
		const word = fc.oneof(
			fc.string(),
			fc.constantFrom("--go", "--model", "--", "---", "-g", "--=", "--__proto__", "--constructor=1"),
		);
		await fc.assert(
			fc.property(fc.array(word), (words) => {
				const input = words.join(" ");
				try {
					expect(input).toContain(parseArguments(input, flags).text);
				} catch (error) {
					expect(error.message).toMatch(/^(Unknown flag )?--/);
				}
			}),
		);
	});
});

describe("flags at the end", () => {
	const flags = { go: { help: "" }, cwd: { help: "", value: "DIR" } };

	test.each([
		["fix the --force flag --go --cwd ../b", { go: true, cwd: "../b" }, "fix the --force flag"],
		['--go it\'s here --cwd "my folder"', { go: true, cwd: "my folder" }, "it's here"],
		["remove --force --go", { go: true }, "remove --force"],
		["explain --go to me", {}, "explain --go to me"],
		["drop --go --force", {}, "drop --go --force"],
		["-- explain --go", {}, "explain --go"],
		["run npm test -- --go", {}, "run npm test -- --go"],
	])("%s", (input, values, text) => {
		expect(parseArguments(input, flags)).toEqual({ values, text });
	});

	test("formatted arguments parse back as they were", async () => {
		const value = fc.stringMatching(/^[\w/ '"“”\\@.=-]+$/);
		await fc.assert(
			fc.property(fc.boolean(), value, fc.string(), (go, cwd, text) => {
				const values = { cwd, ...(go && { go }) };
				expect(parseArguments(formatArguments(values, text), flags)).toEqual({ values, text: text.trim() });
			}),
		);
	});
});

describe("a limit", () => {
	const flags = { "max-cost": { help: "", value: "USD", isLimit: true } };

	test.each([
		"fix it --max-cost 1 please",
		"fix it --max-cots 1",
		"fix it --max-cst 1",
		'fix it —max-cost  "1" please',
		"fix it --maxcost=$2",
		"make npm test -- --max-cost 1",
		"run it -- with --max-cost 1 please",
		"fix it (--max-cost 1)",
		"max-cost 1 fix it",
		"fix it --max-cost: 1",
		"fix it --max-cost €1 please",
		"fix it --max-cost <1> please",
	])("is not lost in %s", (input) => {
		expect(() => parseArguments(input, flags)).toThrow(/put --max-cost first/);
	});

	test.each(["explain the --max-cost flag to me", "run git log --max-count 5"])("is not seen in %s", (text) => {
		expect(parseArguments(text, flags)).toEqual({ values: {}, text });
	});

	test.each([
		"make npm test -- --run pass --max-cost 1",
		"make npm test -- --run --max-cost=1",
		"--max-cost 1 make npm test -- --run pass",
		"make it pass -- all of it —max-cost 1",
	])("holds in %s", (input) => {
		expect(parseArguments(input, flags)).toEqual({
			values: { "max-cost": "1" },
			text: expect.stringMatching(/^make .* -- /),
		});
	});

	test("is not replaced by a second one, and is text after a leading --", () => {
		expect(() => parseArguments("--max-cost 1 run the job with --max-cost 50", flags)).toThrow(/given twice/);
		expect(parseArguments("-- run it --max-cost 5", flags)).toEqual({ values: {}, text: "run it --max-cost 5" });
	});
});

describe("a value", () => {
	const flags = { out: { help: "", value: "FILE" } };

	test.each([
		[String.raw`My\ Notes/h\ \(1\).md`, "My Notes/h (1).md"],
		['@"My Notes/h.md"', "@My Notes/h.md"],
		[String.raw`'/tmp/it'\''s here.md'`, "/tmp/it's here.md"],
		["“My Notes/h.md”", "My Notes/h.md"],
		['~/"My Notes"/h.md', "~/My Notes/h.md"],
		["bob's.md", "bob's.md"],
		[String.raw`C:\Users\bob\h.md`, String.raw`C:\Users\bob\h.md`],
	])("%s is %s", (typed, out) => {
		expect(parseArguments(`--out ${typed} it's "done"`, flags)).toEqual({ values: { out }, text: `it's "done"` });
	});
});
