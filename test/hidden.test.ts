/** What was hidden or struck out does not come back by a side door. */
import { expect, test } from "vitest";
import { extension, open } from "./support/fixtures.ts";
import { picking, run } from "./support/records.ts";
import { reply, user } from "./support/sessions.ts";

test("a named writer picks from what the model saw", async () => {
	const hider = `pi.on("context", ({ messages }) => ({ messages: messages.map((m) => m.role === "toolResult" ? { ...m, content: [{ type: "text", text: "[hidden] ".repeat(40) }] } : m) }));`;
	const items = [user("Go."), run("cat clients", "PRIVATE ".repeat(40)), reply("Seen.")];
	const { pi, requests } = await open({ items, after: [extension(hider)], script: picking(/cat clients/) });
	await pi.say("On.");
	await pi.hop("/handoff --writer second/far go on");
	expect(requests.map(({ text }) => text.includes("PRIVATE"))).toEqual([false, false, false]);
});
