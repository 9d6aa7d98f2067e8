import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { started } from "./support/fixtures.ts";
import { startRpc } from "./support/pi.ts";
import { entriesOf } from "./support/world.ts";

const MID_CONVERSATION = { model: { compat: { supportsMidConvoSystemMessages: true } } };
const systemOf = ({ body }) => JSON.stringify(body.system);

test("a successor starts with its parent's prompt, in its log and from the cache", async () => {
	const { pi, requests } = await started(MID_CONVERSATION);
	const first = await pi.hop();
	expect([systemOf(first), first.body.tools]).toEqual([systemOf(requests[0]), requests[0].body.tools]);
	expect(first.usage.cacheRead).toBeGreaterThan(1000);
	const spoken = entriesOf((await pi.state()).sessionFile).filter(({ type }) => type.includes("message"));
	expect(spoken[0].message.role).toBe("system");
});

test("pi's /fork of a successor keeps the cache", async () => {
	const { pi } = await started(MID_CONVERSATION);
	await pi.hop();
	await pi.say(`Read this. ${"lorem ipsum ".repeat(5000)}`);
	await pi.say("One way.");
	const { messages } = (await pi.call({ type: "get_fork_messages" })).data;
	await pi.call({ type: "fork", entryId: messages.at(-1).entryId });
	const { usage, total } = await pi.say("Another way.");
	expect(usage.cacheRead / total).toBeGreaterThan(0.95);
});

test("a successor in another folder starts with that folder's prompt", async () => {
	const { pi, world } = await started(MID_CONVERSATION);
	mkdirSync(join(world.root, "other"));
	world.write("other/AGENTS.md", "OTHER-RULES");
	const first = await pi.hop("/handoff --cwd ../other go on");
	expect(systemOf(first)).toContain("OTHER-RULES");
	expect(systemOf(first)).not.toContain(world.project);
});

test("a stored successor whose record precedes its prompt is sent with the prompt first", async () => {
	const { pi, world, requests } = await started(MID_CONVERSATION);
	await pi.hop();
	const { sessionFile } = await pi.state();
	await pi.kill();
	const [header, ...entries] = entriesOf(sessionFile);
	const at = entries.findIndex(({ message }) => message?.role === "system");
	const swapped = entries.toSpliced(at, 2, entries[at + 1], entries[at]);
	const chained = swapped.map((entry, index) => ({ ...entry, parentId: swapped[index - 1]?.id ?? null }));
	writeFileSync(sessionFile, [header, ...chained].map((entry) => `${JSON.stringify(entry)}\n`).join(""));
	const reopened = await startRpc(world, ["--session", sessionFile]);
	expect(systemOf(await reopened.say("More."))).toBe(systemOf(requests[0]));
});
