import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch, started } from "./support/fixtures.ts";
import { startRpc } from "./support/pi.ts";

async function askOf(pi, requests, flags = "") {
	await pi.hop(`/handoff ${flags} go on`);
	return requests.at(-2).last;
}

test("each bad setting gets one warning that names it, and the default", async () => {
	const handoff = {
		onCompaction: "always",
		offerSeconds: -1,
		recordTokns: 9,
		writer: "nowhere/model",
		template: "missing",
	};
	const { pi, requests } = await started({ settings: { handoff } });
	await pi.hop();
	expect(await askOf(pi, requests)).toContain("At most 200 words");
	expect(pi.notices().filter((notice) => notice.startsWith("Setting"))).toEqual([
		expect.stringMatching(/handoff\.onCompaction must be .* not "always"/),
		expect.stringMatching(/handoff\.offerSeconds must be a number/),
		expect.stringMatching(/handoff\.recordTokns is unknown\. Did you mean recordTokens/),
		expect.stringMatching(/handoff\.writer: Unknown model "nowhere\/model"/),
		expect.stringMatching(/handoff\.template: Unknown template "missing"/),
	]);
});

test("settings saved with a BOM and CRLF are read", async () => {
	const world = await scratch({ settings: { handoff: { warnPercent: 42 } } });
	world.write(
		"agent/settings.json",
		`\uFEFF${readFileSync(join(world.home, "settings.json"), "utf8").replaceAll("\n", "\r\n\r\n")}`,
	);
	expect(await (await startRpc(world)).told("/handoff --status")).toEqual([expect.stringContaining("warnPercent 42")]);
});

test("the built-in templates differ, and none can remove the rules", async () => {
	const { pi, requests } = await started({ settings: { handoff: { template: "brief" } } });
	expect(await askOf(pi, requests)).toMatch(/At most 100 words[\s\S]*neither wider/);
	expect(await askOf(pi, requests, "--template thorough")).toMatch(/At most 1,400 words[\s\S]*neither wider/);
});

test.each([
	["--approve", "FROM-PROJECT"],
	["--no-approve", "FROM-HOME"],
])("with %s the template comes %s", async (flag, expected) => {
	const world = await scratch();
	world.write("project/.pi/settings.json", "{}");
	world.write(".pi/handoff/default.md", "FROM-ABOVE");
	world.write("project/.pi/handoff/default.md", "\uFEFF---\r\nnote: x\r\n---\r\n\r\nFROM-PROJECT\r\n");
	world.write("agent/handoff/default.md", "FROM-HOME");
	const pi = await startRpc(world, [flag]);
	await pi.say("Hello.");
	expect(await askOf(pi, world.requests)).toContain(`.\n\n${expected}\n\nReply with`);
});

test("a template that cannot be used is refused with its file and the cause", async () => {
	const { pi, world } = await started();
	world.write("agent/handoff/empty.md", "\n");
	world.write("agent/handoff/huge.md", "x".repeat(20_000));
	world.write("agent/outside.md", "x");
	world.write("agent/handoff/latin.md", Buffer.from("Résumé", "latin1"));
	world.write("agent/handoff/wide.md", Buffer.from("Notes", "utf16le"));
	world.write("agent/handoff/yaml.md", "---\ndescription: use: often\n---\nNotes");
	world.write("agent/handoff/ruled.md", "---\nName each risk.\n---\nBe brief.");
	world.write("agent/handoff/folder.md/inside", "");
	for (const [name, message] of Object.entries({
		empty: /is empty/,
		huge: /larger than 16 KB/,
		latin: /latin\.md is not UTF-8/,
		wide: /wide\.md is not UTF-8/,
		yaml: /yaml\.md has bad front matter: Nested mappings.*column 14\.$/,
		ruled: /ruled\.md has bad front matter/,
		folder: /folder\.md is not a file/,
		"../outside": /Unknown template/,
	})) {
		expect(await pi.told(`/handoff --template ${name}`)).toEqual([expect.stringMatching(message)]);
	}
});

test.each([
	["nothing", undefined, []],
	["the project", "project", ["OF-PROJECT"]],
	["the folder above", ".", ["OF-PROJECT", "OF-ABOVE"]],
])("when the user has trusted %s, only its templates apply", async (_name, folder, expected) => {
	const world = await scratch();
	world.write("project/.pi/handoff/default.md", "OF-PROJECT");
	world.write(".pi/handoff/brief.md", "OF-ABOVE");
	if (folder) world.write("agent/trust.json", JSON.stringify({ [join(world.root, folder)]: true }));
	const pi = await startRpc(world);
	await pi.say("Hello.");
	for (const name of ["default", "brief"]) await pi.prompt(`/handoff --stay --template ${name}`);
	expect(world.requests.flatMap(({ last }) => last.match(/OF-\w+/g) ?? [])).toEqual(expected);
	expect(pi.notices().filter((notice) => notice.includes("until you trust"))).toHaveLength(2 - expected.length);
});
