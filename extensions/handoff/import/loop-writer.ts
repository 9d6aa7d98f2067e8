/** An import's notes from a turn of the session's own loop, so that other extensions' redactions and headers apply. */
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { sessionModel } from "../../shared/model/models.ts";
import type { Form, Reply } from "../../shared/model/reply.ts";
import { clip, tokens } from "../../shared/text/text.ts";
import { abortRun } from "../core/run.ts";
import { TRANSCRIPT_READER } from "../notes/ask.ts";
import { condensedBudget } from "../notes/condense.ts";
import { standaloneRequest, startOwnTurn } from "../notes/own-turn.ts";

interface Order {
	/** Builds the request within a budget. */
	prompt: (budget: number) => string;
	form: Form;
	signal: AbortSignal;
}

/** `use` is called inside the run. Resolves when that run is over. */
export async function writeImportInLoop(
	pi: ExtensionAPI,
	ctx: ExtensionCommandContext,
	{ prompt, form, signal }: Order,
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
