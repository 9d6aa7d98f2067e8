/** pi's standalone binary runs on Bun, whose regular expressions and Node modules differ in places. */
import { join } from "node:path";
import { expect, test } from "vitest";
import { open } from "./support/fixtures.ts";
import { callTool } from "./support/pi.ts";
import { reply, user } from "./support/sessions.ts";
import { PACKAGE } from "./support/world.ts";

test("a handoff, each kind of query and an import work on Bun", async () => {
	const { world, pi, file, requests } = await open({
		runtime: join(PACKAGE, "node_modules/.bin/bun"),
		after: [`export default (pi) => pi.on("session_start", (_, ctx) => ctx.ui.notify("Bun " + process.versions.bun));`],
		items: [user("Résumés: the staging port is 48213."), reply("차트가 깨집니다.")],
	});
	const ask = (input) => callTool(world, pi, "session_query", input);
	await pi.notice(/^Bun \d/);
	expect((await pi.hop()).conversation).toMatch(/48213[\s\S]*SCRIPTED-NOTES/);
	expect((await ask({ question: "Which staging port?" })).text).toContain("48213");
	const { text } = await ask({ question: "resume 차트", mode: "search" });
	expect((await ask({ around: text.match(/\[(\w{6}:\d+) /)[1] })).text).toMatch(/48213[\s\S]*깨집니다/);
	await pi.call({ type: "new_session" });
	await pi.prompt(`/handoff-import ${file}`);
	await pi.say("Go on.");
	expect(requests.at(-1).conversation).toContain("48213");
});
