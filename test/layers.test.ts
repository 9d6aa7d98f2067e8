import { globSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { PACKAGE } from "./support/world.ts";

const SOURCE = join(PACKAGE, "extensions");
/** Lowest first, as the architecture page draws them. */
const HANDOFF = [
	"support",
	"record",
	"notes",
	"brief",
	"inbox",
	"core",
	"successor",
	"destinations",
	"views",
	"neighbours",
	"settings",
	"import",
	"relay",
	"triggers",
	"cli",
];
const STACKS = [
	["shared", ...HANDOFF.map((name) => `handoff/${name}`), "handoff.ts"],
	["shared", "session-query", "session-query.ts"],
];

test("no folder imports upward, and the extensions do not import each other", () => {
	const upward = globSync("**/*.ts", { cwd: SOURCE }).flatMap((file) => {
		const imports = [...readFileSync(join(SOURCE, file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)];
		return imports.flatMap(([, path]) => {
			const target = relative(SOURCE, join(SOURCE, dirname(file), path));
			const isDownward = STACKS.some((layers) => {
				const [from, to] = [file, target].map((each) =>
					layers.findIndex((layer) => `${each}/`.startsWith(`${layer}/`)),
				);
				return to >= 0 && to <= from;
			});
			return isDownward ? [] : `${file} imports ${target}`;
		});
	});
	expect(upward).toEqual([]);
});
