/** Notes on a session that is too long to import whole. They are cached, so only what is new in it costs anything. */
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { nameOf, sessionModel } from "../../shared/model/models.ts";
import { Cancelled, type Form, type Reply } from "../../shared/model/reply.ts";
import type { Step } from "../../shared/session/steps.ts";
import { tell } from "../../shared/tell.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { clip, messageOf, paragraphs, tagged, tokens } from "../../shared/text/text.ts";
import { DEFAULT_GOAL } from "../brief/draft.ts";
import type { Notes } from "../core/build.ts";
import { abortRun } from "../core/run.ts";
import { Ask, TRANSCRIPT_READER } from "../notes/ask.ts";
import { condensedBudget } from "../notes/condense.ts";
import { writeAside } from "../notes/model-writer.ts";
import { standaloneRequest, startOwnTurn } from "../notes/own-turn.ts";
import { chooseWriter } from "../notes/writer.ts";
import { cachePath, readCache, writeCache } from "./cache.ts";

interface NotesOrder {
	sessionId: string;
	steps: Step[];
	cwd: string;
	/** The record's. */
	budget: number;
	focus: string;
	signal: AbortSignal;
	onText: (text: string) => void;
}

/** `use` gets the notes before any message that the user sent meanwhile is answered. */
export async function withNotes(
	pi: ExtensionAPI,
	ctx: ExtensionCommandContext,
	{ sessionId, steps, cwd, budget, focus, signal, onText }: NotesOrder,
	use: (notes: Notes) => Promise<void>,
): Promise<void> {
	const { writer, template } = chooseWriter(pi, ctx, {});
	if (writer === "none") return use({ text: "", cost: 0 });
	const ask = new Ask({ goal: focus || DEFAULT_GOAL, isUsersGoal: false, template, cwd, budget });
	const path = cachePath(sessionId, [focus, template, writer === "agent" ? writer : nameOf(writer.model)]);
	const cached = readCache(ctx, path, steps);
	if (cached?.steps === steps.length) {
		// The notes are cached with their picks, which name items by number.
		ask.list(steps);
		return use({ ...ask.read(cached.notes), cost: 0 });
	}

	function keep({ text, cost }: Reply): Promise<void> {
		const notes = maskAndStripEscapes(text);
		try {
			writeCache(path, steps, notes);
		} catch (error) {
			tell(ctx, `The notes could not be cached: ${messageOf(error)}`, "warning");
		}
		return use({ ...ask.read(notes), cost });
	}

	const earlier =
		cached &&
		`The transcript holds only what happened after these notes. Keep what still holds:\n${tagged("earlier-notes", cached.notes)}`;
	const prompt = (most: number): string => paragraphs(earlier, ask.withTranscript(steps, most, cached?.steps));
	const order = { prompt, form: ask.form, signal };
	const written =
		writer === "agent"
			? writeImportInLoop(pi, ctx, order, keep)
			: writeAside(pi, ctx, { ...writer, ...order, onText }).then(keep);
	await written.catch((error) => {
		signal.throwIfAborted();
		throw error instanceof Cancelled ? error : new Error(`Import failed: ${messageOf(error)}`);
	});
}

/**
 * Notes from a turn of the session's own loop, so that other extensions' redactions and headers apply.
 * `use` is called inside the run. Resolves when that run is over.
 */
async function writeImportInLoop(
	pi: ExtensionAPI,
	ctx: ExtensionCommandContext,
	{ prompt, form, signal }: { prompt: (budget: number) => string; form: Form; signal: AbortSignal },
	use: (notes: Reply) => Promise<void>,
): Promise<void> {
	const material = prompt(condensedBudget(sessionModel(ctx).model));
	while (!ctx.isIdle()) {
		await ctx.waitForIdle();
		signal.throwIfAborted();
	}
	const { promise, resolve, reject } = Promise.withResolvers<void>();
	const cancel = (): void => abortRun(pi, ctx);
	const firstEntry = ctx.sessionManager.getBranch().length;
	signal.addEventListener("abort", cancel);
	startOwnTurn(pi, ctx, {
		material,
		form,
		request(_messages, { scale }, redacted) {
			// An extension that drops hidden messages has dropped the source.
			if (!redacted) cancel();
			return redacted ? standaloneRequest(TRANSCRIPT_READER, clip(redacted, tokens(redacted) * scale)) : undefined;
		},
		async onEnd(outcome) {
			signal.removeEventListener("abort", cancel);
			if (outcome instanceof Error) reject(outcome);
			else await use(outcome).then(resolve, reject);
			// A message that was delivered between two attempts has had no answer yet.
			const since = ctx.sessionManager.getBranch().slice(firstEntry);
			return { continue: since.some((entry) => entry.type === "message" && entry.message.role === "user") };
		},
	});
	await promise.finally(() => (signal.aborted ? undefined : ctx.waitForIdle()));
}
