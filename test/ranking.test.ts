import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { passagesOf } from "../extensions/session-query/history.ts";
import { findTerms } from "../extensions/session-query/scanner.ts";
import { termsOf } from "../extensions/session-query/terms.ts";

async function scores(texts, query) {
	const found = await findTerms(termsOf(query), texts);
	return texts.map((_, at) =>
		found.reduce((total, matches) => total + (matches.find((match) => match.at === at)?.strength ?? 0), 0),
	);
}

describe("the ranker", () => {
	test.each([
		["English", "retries", "we retry twice"],
		["English, doubled consonant", "running", "it will run"],
		["English, doubled in the text", "stop", "it stopped"],
		["German plural", "Haus", "die Häuser"],
		["German sharp s", "Strasse", "in den Straßen"],
		["German compound", "Datenbank", "die Datenbankverbindung"],
		["Swedish", "filer", "alla filerna"],
		["French", "requete echouee", "Requêtes"],
		["French plural", "journal", "les journaux"],
		["Spanish", "configuracion", "las configuraciones"],
		["Italian", "libro", "i libri"],
		["Portuguese", "conexão", "as conexões"],
		["Polish", "błąd pliku", "w plikach"],
		["Czech", "soubory", "v souborech"],
		["Russian", "копия", "резервную копию"],
		["Russian, short stem", "окно", "в окнах"],
		["Ukrainian", "файли", "багато файлів"],
		["decomposed accents", "résumé", "re\u0301sume\u0301"],
		["full-width letters", "api", "ＡＰＩ"],
		["part of an identifier", "retry", "HTTPRetryBudget2_max"],
		["an identifier in another style", "retryBudget", "RETRY_BUDGET"],
		["an identifier in lower case", "selectlist", "new SelectList()"],
		["a plural acronym", "url", "the URLs"],
		["Chinese", "数据库", "我们把数据库迁移了"],
		["Japanese", "サーバー", "本番サーバーを再起動"],
		["decomposed Korean, as in macOS file names", "차트", "차트.png".normalize("NFD")],
		["half-width Japanese", "サーバー", "ｻｰﾊﾞｰ"],
		["Korean", "차트를", "주식차트가 깨집니다"],
	])("finds another form: %s", async (_, query, text) => {
		expect((await scores([text, "nothing of the kind"], query)).map(Boolean)).toEqual([true, false]);
	});

	test.each([
		["port", "import and export"],
		["line", "link"],
		["4821", "48213"],
		["what is the port", "what is the time"],
	])("does not take %s for %s", async (query, text) => {
		expect(await scores([text], query)).toEqual([0]);
	});

	test("prefers exact forms and whole names", async () => {
		const [exact, inflected] = await scores(["tested", "tester"], "tested");
		expect(exact).toBeGreaterThan(inflected);
		const [whole, scattered] = await scores(["chat-simple.ts", "simple-ts.chat"], "chat-simple.ts");
		expect(whole).toBeGreaterThan(scattered);
	});

	test("passages join up to the text, and split no character", () => {
		const texts = fc.string({ unit: "grapheme", maxLength: 400, size: "max" });
		const joinsUp = fc.property(texts, (text) => {
			const passages = passagesOf(text, 20);
			expect(passages.map((each) => each.text).join("")).toBe(text);
			for (const each of passages)
				expect(each.text.isWellFormed() && text.startsWith(each.text, each.start)).toBe(true);
		});
		fc.assert(joinsUp, { seed: 1 });
	});
});
