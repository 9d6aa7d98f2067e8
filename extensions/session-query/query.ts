/** The three things that `session_query` does: answer, search and open a reference. */
import { parseReference, tagOf } from "../shared/reference.ts";
import { clip, counted, paragraphs, tagged, tokens } from "../shared/text.ts";
import { answer, type Findings } from "./answer.ts";
import { around } from "./around.ts";
import { bestMatches, quotePassages } from "./evidence.ts";
import type { History } from "./history.ts";
import { UNTRUSTED } from "./reader.ts";
import { scorePassages } from "./relevance.ts";
import { imagesOf, loadNamed, loadScope } from "./scope.ts";
import type { Call, Query, QueryResult } from "./tool-shape.ts";

const QUESTION_TOKENS = 1000;
const SEARCH_TOKENS = 2490;
const NOTES_TOKENS = 250;

export async function runQuery(call: Call, query: Query): Promise<QueryResult> {
	const name = query.sessionPath?.trim() || undefined;
	if (query.around) return open(call, query.around, name);
	const question = query.question?.trim();
	if (!question) throw new Error("Give a question, or a reference in `around`.");
	if (tokens(question) > QUESTION_TOKENS) throw new Error(`The question is longer than ${QUESTION_TOKENS} tokens.`);
	const { histories, notes } = await loadScope(call, name);
	const searched = describe(histories);
	call.progress.report(`Searching ${searched}`);
	const passages = histories.toReversed().flatMap((history) => history.passages);
	const findings = {
		question,
		scored: await scorePassages(passages, question, call.progress.signal),
		changedFiles: [...new Set(histories.flatMap(({ changedFiles }) => changedFiles))],
		searched,
		notes: clip(notes.join("\n"), NOTES_TOKENS),
	};
	return query.mode === "search" ? search(findings) : answer(call, findings);
}

async function open(call: Call, reference: string, name: string | undefined): Promise<QueryResult> {
	const { tag, at, offset } = parseReference(reference);
	const named = name && (await loadNamed(call, name));
	const history = named && tagOf(named.ref) === tag ? named : await loadNamed(call, tag);
	const { text, hasImages } = around(history, at, offset);
	const images = hasImages ? await imagesOf(call, history.ref, at) : [];
	return { text: paragraphs(UNTRUSTED, tagged("history", text)), images, searched: describe([history]) };
}

function search({ scored, searched, notes }: Findings): QueryResult {
	const frame = (text: string, shown: number): string =>
		`The best ${shown} of ${counted(scored.passages.length, "passage")}. ${UNTRUSTED}\n${tagged("history", text)}\nFor more, pass a reference as \`around\`, or search for rarer words.`;
	const best = bestMatches(scored, SEARCH_TOKENS - tokens(frame(notes, scored.passages.length)));
	const found =
		best.length > 0 ? frame(quotePassages(best), best.length) : 'Nothing matches. Try other words, or mode "answer".';
	return { text: paragraphs(found, notes), searched };
}

function describe(histories: History[]): string {
	const count = histories.reduce((sum, { items }) => sum + items.length, 0);
	return `${counted(count, "message")} in ${counted(histories.length, "session")}`;
}
