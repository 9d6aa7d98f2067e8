/** What becomes of held input and of a draft, whatever the user does next. */
import { existsSync, rmSync } from "node:fs";
import { crc32, deflateSync } from "node:zlib";
import { expect, test } from "vitest";
import { handoffCall } from "./support/agents.ts";
import { count, draftHolding, extension, gate, IMAGE, KEY, started } from "./support/fixtures.ts";
import { startRpc } from "./support/pi.ts";
import { entriesOf, until } from "./support/world.ts";

async function cancelHolding(world, pi, text) {
	const writer = gate(world);
	const handoff = pi.prompt("/handoff");
	await writer.reached();
	await pi.prompt(text);
	await Promise.all([pi.prompt("/handoff --cancel"), handoff]);
}

function blackPng(width, height) {
	const word = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
	const chunk = (type, data) => {
		const body = Buffer.concat([Buffer.from(type), data]);
		return [word(data.length), body, word(crc32(body))];
	};
	return Buffer.concat([
		Buffer.from(IMAGE.data, "base64").subarray(0, 8),
		...chunk("IHDR", Buffer.concat([word(width), word(height), Buffer.from([8, 0, 0, 0, 0])])),
		...chunk("IDAT", deflateSync(Buffer.alloc((width + 1) * height))),
		...chunk("IEND", Buffer.alloc(0)),
	]).toString("base64");
}

test("text that came back from a cancelled handoff is not the user's words, nor returned again", async () => {
	const { pi, world, parent } = await started();
	await cancelHolding(world, pi, "NEVER-SENT");
	await pi.say("Something else.");
	await pi.kill("SIGTERM");
	const again = await startRpc(world, ["--session", parent.sessionFile]);
	expect(again.editorTexts()).toEqual([]);
	expect((await again.hop("/handoff --writer none")).text).not.toContain("NEVER-SENT");
});

test("a secret in the agent's goal, or in a message that it has not read, is masked", async () => {
	const report = `pi.on("session_before_switch", () => pi.sendMessage({ customType: "job", content: "REPORT ${KEY}", display: true }));`;
	const script = ({ last }) => (last === "CALL" ? { tools: [handoffCall({ goal: `GOAL ${KEY}` })] } : undefined);
	const { pi } = await started({ script, after: [extension(report)] });
	const { text } = await pi.hop("CALL");
	expect(text).toMatch(/REPORT[\s\S]*# GOAL/);
	expect(text).not.toContain(KEY);
});

test.each(["/handoff", "/handoff --here"])("an oversized image held by %s is resized", async (command) => {
	const { pi, world } = await started();
	const writer = gate(world);
	const drafted = pi.draft(command);
	await writer.reached();
	await pi.prompt("Look.", { images: [{ ...IMAGE, data: blackPng(9000, 90) }] });
	writer.release();
	const { body } = await pi.say(await drafted);
	const { source } = body.messages.flatMap(({ content }) => content).find(({ type }) => type === "image");
	expect(Buffer.from(source.data, "base64").readUInt32BE(16)).toBe(2000);
});

test("what a successor has answered is not asked again after --back", async () => {
	const { pi, world } = await started();
	gate(world, () => true).release({ status: 400, message: "refused" });
	await pi.say("LOGGED");
	const draft = await draftHolding(world, pi, "/handoff one", "HELD");
	expect(draft).toMatch(/LOGGED\s+HELD/);
	await pi.say(draft);
	await pi.prompt("/handoff --back");
	expect(await pi.draft("/handoff --writer none two")).not.toMatch(/LOGGED|HELD/);
});

test("a successor that was used and deleted is not said to be unsent", async () => {
	const { pi, world, parent } = await started();
	await pi.hop();
	const { sessionFile } = await pi.state();
	await pi.kill();
	rmSync(sessionFile);
	const again = await startRpc(world, ["--session", parent.sessionFile]);
	expect([...again.notices(), ...(await again.told("/handoff --status"))].join()).not.toMatch(/(never|not) sent/);
	expect((await again.say("More.")).text).toContain("Start on the parser.");
});

test("--resume beside a waiting draft applies --model and --go", async () => {
	const { pi } = await started();
	await pi.draft("/handoff THE-GOAL");
	const { body, text } = await pi.say("/handoff --resume --go --model scripted/other");
	expect([body.model, count(text, "SCRIPTED-NOTES")]).toEqual(["other", 1]);
});

test("an import beside a waiting draft outlasts a crash", async () => {
	const { pi, world, parent } = await started();
	await pi.draft("/handoff one");
	await pi.prompt(`/handoff-import ${world.write("spec.md", "THE-SPEC")}`);
	await pi.kill();
	const again = await startRpc(world, ["--session", parent.sessionFile]);
	expect(count((await again.hop("/handoff --resume")).text, "THE-SPEC")).toBe(1);
});

test.each(["agent", "none"])("--stay beside a waiting draft, with writer %s, has a real parent", async (writer) => {
	const { pi, world } = await started();
	await draftHolding(world, pi, "/handoff MAIN-GOAL", "HELD");
	world.provider.script = ({ isWriter }) => (isWriter ? { text: "## Next Steps\n1. SIDE-NOTES" } : undefined);
	await pi.prompt(`/handoff --stay --writer ${writer} SIDE-GOAL`);
	const side = await until(() => world.sessionFiles()[2]);
	const [header, ...entries] = entriesOf(side);
	const { details, content } = entries.find(({ customType }) => customType === "handoff-record");
	expect([existsSync(header.parentSession), details.draft.includes("SIDE-NOTES")]).toEqual([true, writer === "agent"]);
	expect(details.draft).not.toMatch(/SCRIPTED-NOTES|HELD/);
	expect(content).toContain("SCRIPTED-NOTES");
	expect((await pi.hop("/handoff --resume")).last).toMatch(/MAIN-GOAL[\s\S]*HELD/);
});

test("while another pi has the parent open, --back is refused and starting over leaves it alone", async () => {
	const { pi, world, parent } = await started();
	await pi.draft("/handoff one");
	const other = await startRpc(world, ["--session", parent.sessionFile]);
	await other.say("OTHER-WORK");
	expect(await pi.told("/handoff --back")).toEqual([expect.stringContaining(`another pi (process ${other.pid})`)]);
	const before = entriesOf(parent.sessionFile);
	const draft = await pi.draft("/handoff two");
	expect(entriesOf(parent.sessionFile)).toEqual(before);
	expect((await pi.say(draft)).text).not.toContain("OTHER-WORK");
});

test("a pi that was killed does not keep a session shut", async () => {
	const { pi, world, parent } = await started();
	await pi.hop();
	await (await startRpc(world, ["--session", parent.sessionFile])).kill();
	await pi.prompt("/handoff --back");
	expect((await pi.state()).sessionId).toBe(parent.sessionId);
});
