import { expect, test } from "vitest";
import { splitReply } from "../extensions/handoff/record/picks.ts";
import { times } from "./support/records.ts";

const ITEMS = times(300, (n) => ({ number: n + 1 }));
const NOTES = "## Next Steps\n1. Go on.";

test.each([
	["Keep: 24, 13", ["24", "13"]],
	["**Keep:** 24 (the schema, 70 lines) and 13", ["24", "13"]],
	["- Keep: 3-5", ["3", "4", "5"]],
	["- Keep: 3, 5 and 7", ["3", "5", "7"]],
	['- Keep: 24 (70 lines), 7:"404 not found"', ["24", "7 404 not found"]],
	["Keep: items 3, 5", ["3", "5"]],
	["Keep:\n- 3\n- 5", ["3", "5"]],
	['Keep: 13:40-120, 200-260, 7:"step 2"', ["13 40,120", "13 200,260", "7 step 2"]],
])("%j names its items, and is taken off the notes", (line, expected) => {
	const { notes, picks } = splitReply(`${NOTES}\n\n${line}`, ITEMS);
	const named = picks.map(({ item, lines, words }) => `${item.number} ${lines ?? words ?? ""}`.trim());
	expect([notes, named]).toEqual([NOTES, expected]);
});

test.each([
	"- Keep: 3 retries for each request",
	"Keep: the old parser as it is",
	"- Keep: port 8080",
	"Keep: Node 22 support",
])("%j stays in the notes", (line) => {
	expect(splitReply(`${line}\n${NOTES}`, ITEMS)).toEqual({ notes: `${line}\n${NOTES}`, picks: undefined });
});
