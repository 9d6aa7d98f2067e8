/** Mode `answer`: a model reads the best passages. Where none can, the agent gets the passages themselves. */
import { type ExtensionAPI, type ExtensionContext, SettingsManager } from "@earendil-works/pi-coding-agent";
import { type ModelChoice, resolveModel } from "../shared/models.ts";
import { quote } from "../shared/quote.ts";
import { resolveSetting } from "../shared/settings.ts";
import { sideCall } from "../shared/side-call.ts";
import { clip, head, messageOf, oneLine, paragraphs, plain, tagged, tokens } from "../shared/text.ts";
import { groupedByFolder } from "../shared/touched-files.ts";
import { evidenceFor, quotePassages } from "./evidence.ts";
import { nextRound, promptFor, READER_ROLE, type Reading, UNTRUSTED } from "./reader.ts";
import { type Scored, scorePassages } from "./relevance.ts";
import type { Call, Progress, QueryResult } from "./tool-shape.ts";

const EVIDENCE_TOKENS = 12_000;
const PASSAGES_TOKENS = 4000;
const CHANGED_FILES_TOKENS = 400;
const SEARCH_WORDS_TOKENS = 100;
const REASON_TOKENS = 100;
/** The most of a small model's window that the reader's excerpts take, and that passages for the agent take. */
const WINDOW_SHARE = { reader: 1 / 2, agent: 1 / 8 };

/** What a search has found for a question. */
export interface Findings {
	question: string;
	scored: Scored;
	changedFiles: string[];
	/** How much was searched, and what could not be read. */
	searched: string;
	notes: string;
}

export async function answer({ pi, ctx, id, readInLoop, progress }: Call, findings: Findings): Promise<QueryResult> {
	const { searched } = findings;
	const passagesBudget = within(PASSAGES_TOKENS, ctx.model, WINDOW_SHARE.agent);
	try {
		const named = resolveSetting(pi, ctx, "queryModel", (spec) => (spec ? resolveModel(ctx, spec) : undefined));
		if (named) {
			const reading = readingOf(findings, within(EVIDENCE_TOKENS, named.model, WINDOW_SHARE.reader), passagesBudget);
			const { text, cost } = await askNamedModel(pi, ctx, named, reading, progress);
			return { text: reading.answered(text), answer: paragraphs(plain(text), findings.notes), searched, cost };
		}
	} catch (error) {
		progress.signal?.throwIfAborted();
		return { text: passagesFor(findings, passagesBudget, error), searched };
	}
	const budget = Math.min(within(EVIDENCE_TOKENS, ctx.model, WINDOW_SHARE.reader), roomInContext(pi, ctx));
	if (budget < PASSAGES_TOKENS || !canTakeTurn(ctx, id))
		return { text: passagesFor(findings, passagesBudget), searched };
	const text = readInLoop(ctx, id, readingOf(findings, budget, passagesBudget));
	return { text, searched, readerFollows: true, answer: findings.notes };
}

function within(budget: number, model: ExtensionContext["model"], share: number): number {
	return model?.contextWindow ? Math.min(budget, model.contextWindow * share) : budget;
}

/** The excerpts are in the context for one turn, and should not be what sets off a compaction. */
function roomInContext(pi: ExtensionAPI, ctx: ExtensionContext): number {
	const usage = ctx.getContextUsage();
	const { enabled, reserveTokens } = SettingsManager.inMemory(pi.getSettings()).getCompactionSettings(ctx.model);
	return usage ? usage.contextWindow - (usage.tokens ?? 0) - (enabled ? reserveTokens : 0) : 0;
}

/** Not beside other calls or inside one, whose results the agent is waiting for, and not ahead of a queued message. */
function canTakeTurn(ctx: ExtensionContext, callId: string): boolean {
	const messages = ctx.sessionManager.getBranch().flatMap((entry) => (entry.type === "message" ? entry.message : []));
	const reply = messages.findLast((message) => message.role === "assistant");
	const calls = reply?.content.filter((block) => block.type === "toolCall") ?? [];
	return calls.length === 1 && calls[0]?.id === callId && !ctx.hasPendingMessages();
}

async function askNamedModel(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	choice: ModelChoice,
	reading: Reading,
	progress: Progress,
): ReturnType<typeof sideCall> {
	const { signal, report } = progress;
	report(`Asking ${choice.model.id}`);
	const prompt = (scale: number): string => promptFor(reading, reading.material(scale));
	const reply = await sideCall(pi, ctx, {
		...choice,
		kind: "session_query",
		system: READER_ROLE,
		prompt,
		signal,
		onText: report,
	});
	const next = await nextRound(reading, reply.text, signal);
	if (!next) return reply;
	const second = await askNamedModel(pi, ctx, choice, next, progress);
	return { text: second.text, cost: reply.cost + second.cost };
}

function readingOf(findings: Findings, budget: number, passagesBudget: number): Reading {
	const { question, scored, changedFiles, searched, notes } = findings;
	// No passage lists all the changed files, so they are added.
	const fileList = clip(groupedByFolder(changedFiles).join("\n"), CHANGED_FILES_TOKENS);
	const frame = (excerpts: string): string =>
		paragraphs(
			`Question: ${question}`,
			tagged("history", paragraphs(excerpts, fileList && quote("changed files", fileList))),
		);
	const room = budget - tokens(frame(""));
	const materialFrom = (source: Scored) => (scale: number) => frame(quotePassages(evidenceFor(source, room * scale)));
	const footer = `Answered by a model from excerpts of ${searched}. ${UNTRUSTED} \`around\` opens a reference.`;
	const endings = {
		answered: (text: string) => paragraphs(plain(text), notes, footer),
		failed: (error: unknown) => passagesFor(findings, passagesBudget, error),
	};
	return {
		...endings,
		material: materialFrom(scored),
		async searchAgain(words, signal) {
			const read = new Set(evidenceFor(scored, room));
			const unread = scored.passages.filter((passage) => !read.has(passage));
			// A short session was read whole, and the reader can only be told that there is no more.
			const passages = unread.length > 0 ? unread : scored.passages;
			const again = await scorePassages(passages, head(words, SEARCH_WORDS_TOKENS), signal);
			return { ...endings, material: materialFrom(again) };
		},
	};
}

function passagesFor({ scored, notes }: Findings, budget: number, readerError?: unknown): string {
	const lead = readerError
		? `The reader failed (${oneLine(plain(messageOf(readerError)), REASON_TOKENS)}), so here are the passages.`
		: "The passages that bear most on the question, oldest first.";
	const passages = tagged("history", quotePassages(evidenceFor(scored, budget)));
	return paragraphs(`${lead} ${UNTRUSTED} \`around\` opens a reference.`, passages, notes);
}
