import { expect, test } from "vitest";
import { tokens } from "../extensions/shared/text/text.ts";
import { count } from "./support/fixtures.ts";
import { chores, recordOf, section, times } from "./support/records.ts";
import { assistant, compaction, reply, tool, user } from "./support/sessions.ts";

const conversationOf = async (items, order) => section(await recordOf(items, order), "The conversation");
const TOPICS = ["schema", "currency", "rounding", "refunds", "credits", "exports", "mails", "audits"];
const plan = (detail, item = (n) => `${n}. `) =>
	`The plan:\n\n${TOPICS.map((topic, at) => `${item(at + 1)}Rework ${topic}.\n${times(detail, (n) => `   Point ${n} about ${topic} keeps its callers working.`).join("\n")}`).join("\n")}\n\nShall I start?`;
/** Later requests, each with work and a numbered report that is long enough to crowd others out. */
const laterWork = (rounds) =>
	times(rounds, (n) => [
		user(`Now please tidy up corner ${"abcdefghijklmnopqrstuvwxyz"[n]}.`),
		...chores(2),
		reply(`Changes:\n1. Tidied corner ${n}.\n2. ${`Checked its neighbour ${n}. `.repeat(60)}`),
	]).flat();

test("both sides stand verbatim and in order, each under its author", async () => {
	const text = await conversationOf([
		user("Show me the plan first,  always."),
		reply("Here is the plan.\nShall I drop the legacy table?"),
		user("yes"),
		tool("ask_oracle", { question: "Ideas?" }, "NOT-THE-USER"),
		user('<skill name="review" location="/s/SKILL.md">\nSKILL-BODY\n</skill>\n\nonly the parser'),
		user("/modle"),
		assistant([], "aborted"),
		user("Drop staging."),
		assistant([], "aborted"),
		{ ...user("yes, push"), handoffSender: { version: 2, by: "extension" } },
		{ ...user("Review it all."), handoffSender: { version: 2, by: "template", typed: "/review" } },
		reply("Run `make deploy` yourself."),
	]);
	expect(text.trim().split("\n").slice(2)).toEqual([
		"- [user] Show me the plan first,  always.",
		"- [agent] Here is the plan.",
		"\tShall I drop the legacy table?",
		"- [user] yes",
		"- [user] /skill:review only the parser",
		"- [user, then stopped the run] Drop staging.",
		"- [not the user, extension] yes, push",
		"- [user] /review",
		"- [not the user, prompt template] Review it all.",
		"- [agent] Run `make deploy` yourself.",
	]);
});

test.each([
	["as the last reply", (text) => [reply(text)]],
	["before a short exchange", (text) => [reply(text), user("Thanks."), reply("You are welcome.")]],
	["through a plan mode's tool", (text) => [tool("submit_plan", { plan: text }), reply("Submitted.")]],
	["beside a tool call", (text) => [assistant([{ type: "text", text }, tool("todo", {})[0].content[0]], "toolUse")]],
])("a plan of 3,000 tokens arrives whole %s", async (_where, ending) => {
	const text = await conversationOf([...laterWork(20), user("Plan it."), ...chores(20), ...ending(plan(30))]);
	expect([tokens(plan(30)) > 3000, text.replaceAll("\n\t", "\n").includes(plan(30))]).toEqual([true, true]);
});

test.each([(n) => `${n}. `, (n) => `### ${n}) `, (n) => `**Step ${n}:** `, (n) => `Шаг ${n}. `])(
	"the list that a goal names by number arrives from many requests back, and that item whole: %s",
	async (item) => {
		const text = await conversationOf([user("Ideas?"), reply(plan(40, item)), ...laterWork(20)], { goal: "now do 5" });
		expect(TOPICS.filter((topic) => !text.includes(`Rework ${topic}.`))).toEqual([]);
		expect(text).toContain("Point 39 about credits");
	},
);

test("an item of several sentences on one line keeps its start when the plan is too long", async () => {
	const items = TOPICS.map((topic, at) => `${at + 1}. Rework ${topic}. ${"Mind its callers. ".repeat(60)}`);
	const text = await conversationOf([reply(items.join("\n")), ...laterWork(20)], { goal: "do 5", budget: 2000 });
	expect(TOPICS.filter((topic) => !text.includes(`Rework ${topic}.`))).toEqual([]);
});

test("a list that the user chose from stays open for a goal that names nothing", async () => {
	const text = await conversationOf([user("Ideas?"), reply(plan(1)), user("Do 1 and 2."), ...laterWork(20)]);
	expect(TOPICS.filter((topic) => !text.includes(`Rework ${topic}.`))).toEqual([]);
});

test("a hidden result arrives as not the user's, and a mode's hidden reminder does not", async () => {
	const hidden = (customType, content) => ({ type: "custom_message", customType, content, display: false });
	const text = await conversationOf([
		[hidden("clock", "REMINDER of the day"), user("Plan."), hidden("mode", "REMINDER of a mode"), reply("Started.")],
		[hidden("job", "The job found 42."), reply("Noted."), hidden("clock", "REMINDER of the day"), user("Go.")],
	]);
	expect([text.includes("- [not the user, job] The job found 42."), text.includes("REMINDER")]).toEqual([true, false]);
});

test("a compaction's summary arrives as the agent's, without its next steps", async () => {
	const summary = "## Key Decisions\n- Cents only.\n\n## Next Steps\n1. STALE\n\n## Critical Context\n- Port 81.";
	const text = await conversationOf([user("Go."), compaction("e0", summary), ...laterWork(10)]);
	expect(text).toMatch(/\[agent's notes, at a compaction, much has happened since\][^[]*Cents only\.[^[]*Port 81/);
	expect(text).not.toContain("STALE");
});

const OPTIONS = "I can:\n1. Delete the old table\n2. Keep it and add a view";
const PROMPTS = times(4, (n) => ({
	prompt: `Should the importer skip rows that lack a customer number in column ${n}?`,
}));
test.each([
	["a number", [reply(`${"Background. ".repeat(99)}\n${OPTIONS}\nWhich?`), user("2")], "Keep it and add a view"],
	["a number, with no question mark", [reply(`${OPTIONS}\nSay which.`), user("go with 2 please")], "add a view"],
	["a letter", [reply("Which one?\nA) Rename it\nB) Wrap it"), user("B")], "Wrap it"],
	["an ordinal", [reply("Either:\n- rename it\n- wrap it\n\nYour pick?"), user("the second one, I think")], "wrap it"],
	["a long yes", [reply("May I drop staging?"), user(`Yes, ${"and do take care, ".repeat(9)}`)], "drop staging?"],
	["a bare word", [reply("Looked.\nTell me if I should drop staging."), user("да")], "drop staging"],
	["in Japanese", [reply("調べました。テーブルを削除しますか？"), user("はい、お願いします")], "削除しますか"],
	["an ask tool with a prefix", [tool("mcp__desk__AskUserQuestion", { q: "Which queue?" }, "The old")], "Which queue?"],
	["several questions", [tool("questionnaire", { questions: PROMPTS }, "1: yes\n2: no\n3: no\n4: no")], "column 3?"],
])("an answer comes with its question: %s", async (_kind, exchange, question) => {
	expect(await conversationOf([user("Start."), ...exchange, ...laterWork(25)], { budget: 3000 })).toContain(question);
});

test("the options of a question stay when more of its reply is shown", async () => {
	const asking = reply(`${"The cache is slow.\n".repeat(400)}\nEither:\nA) Rename it\nB) Wrap it\n\nWhich?`);
	expect(await conversationOf([asking, user("B"), ...laterWork(2)], { budget: 2000 })).toMatch(/is slow[\s\S]*Wrap it/);
});

test("a text sent as A, then B, then A ends on A", async () => {
	const config = (value) =>
		user(["Use this:", ...times(20, (n) => `option_${n}: value_${n}`), `dry: ${value}`].join("\n"));
	const text = await conversationOf([config("on"), reply("Set."), config("off"), reply("Set."), config("on")]);
	expect(text.match(/dry: \w+/g)).toEqual(["dry: off", "dry: on"]);
});

test.each([
	["forbidden:", "- "],
	["## Verboten", "* "],
	["No hagas nada de esto.", "1. "],
	["禁止事项：", ""],
])("a line of a long paste never loses its lead-in: %s", async (leadIn, bullet) => {
	const filler = (topic) => times(400, (n) => `Background ${n} about the ${topic}.`).join("\n");
	const list = `${leadIn}\n${bullet}stop production\n${bullet}wipe backups`;
	const longList = `${leadIn}\n${times(200, (n) => `${bullet}wipe disk ${n}`).join("\n")}\n${bullet}wipe backups`;
	for (const end of [list, longList]) {
		const text = await conversationOf([user(`Clean up.\n${filler("past")}\n\n${end}`), reply("OK.")], { budget: 800 });
		expect(text).toMatch(new RegExp(`${leadIn}[^]*wipe backups`));
	}
});

test("long pastes keep their start and their end, with a reference to the rest", async () => {
	const log = (n) => times(900, (line) => `  at frame${n}_${line} (lib.js:${line})`).join("\n");
	const pastes = times(5, (n) => [user(`START-${n}\n${log(n)}\nEND-${n}`)]);
	const text = await conversationOf([pastes, reply("Seen.")], { keep: [] });
	for (const n of times(5, Number)) {
		expect(text).toMatch(new RegExp(`cut from parent:${n}\\] START-${n}[^]*END-${n}`));
	}
});

const combine = (...lists) =>
	times(600, (n) => lists.map((list, at) => list[Math.floor(n / 3 ** at) % list.length]).join(""));
test.each([
	[
		"Antworte mir stets auf Baskisch.",
		combine(
			["Schiebe ", "Färbe ", "Prüfe "],
			times(40, (n) => `das Feld ${n} `),
			["im Kopf.", "im Fuß."],
		),
	],
	[
		"コミットは必ず私の確認を待つこと。",
		combine(
			times(200, (n) => `画面${n}の`),
			["合計を", "見出しを"],
			["右に移動して。", "灰色にして。"],
		),
	],
	["Тесты запускаю я сам.", times(600, (n) => `Перенеси кнопку ${n} в файле form_${n}.ts на строку ниже.`)],
])("a standing rule outlasts hundreds of chores, and the loss is counted: %s", async (rule, requests) => {
	const texts = ["Hi.", ...requests.slice(0, 50), rule, ...requests.slice(50)];
	const text = await conversationOf(
		texts.map((each) => [user(each), reply("OK.")]),
		{ budget: 2000 },
	);
	const [, rest] = text.match(/\[(\d+) user messages left out\]/);
	expect([text.includes(rule), text.includes(requests.at(-1))]).toEqual([true, true]);
	expect(count(text, "- [user]") + Number(rest)).toBe(texts.length);
});
