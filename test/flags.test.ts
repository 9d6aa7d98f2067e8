import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseArguments } from "../extensions/handoff/commands/flags.ts";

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
					expect(input.trim().endsWith(parseArguments(input, flags).text)).toBe(true);
				} catch (error) {
					expect(error.message).toMatch(/^(Unknown flag )?--/);
				}
			}),
		);
	});
});
