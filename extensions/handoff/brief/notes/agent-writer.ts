/**
 * Notes from a turn of the session's own loop, so that its cache, credentials, retries and other extensions'
 * redactions all apply. The instruction is added to the next request only, never to the log, and each reply is
 * withdrawn from the context as it ends. The hooks exist only meanwhile, because pi rebuilds the context for each.
 */
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionContext, SessionBoundaryDraft } from "@earendil-works/pi-coding-agent";
import { sessionModel } from "../../../shared/models.ts";
import { faultOfNotes, MAX_ATTEMPTS } from "../../../shared/reply.ts";
import { type AgentMessage, stepsOfMessages } from "../../../shared/steps.ts";
import { TRIGGER_MESSAGE } from "../../../shared/stored.ts";
import { paragraphs } from "../../../shared/text.ts";
import type { Host, Job } from "../../core/job.ts";
import { abortRun, Cancelled, stopRun } from "../../core/run.ts";
import { type Notes, TRANSCRIPT_READER } from "./ask.ts";
import { condense, condensedBudget } from "./condense.ts";
import { fullContextSuits } from "./context-choice.ts";

const TRIGGER = { customType: TRIGGER_MESSAGE, content: "(A handoff was started here.)", display: false };

const withdraw = (targetId: string): SessionBoundaryDraft => ({ type: "context_edit", targetId, replacement: null });

export function writeInLoop(host: Host, job: Job, ctx: ExtensionContext, ask: string): Promise<Notes> {
	const { pi } = host;
	const { model } = sessionModel(ctx);
	const { promise, resolve, reject } = Promise.withResolvers<Notes>();
	const start = ctx.sessionManager.getBranch().length;
	let badReplies = 0;
	let scale = 1;
	let cost = 0;
	/** An error that only pi's own retry can get past. */
	let failure: string | undefined;

	function request(messages: AgentMessage[]): AgentMessage[] {
		const timestamp = Date.now();
		const user = (text: string): AgentMessage => ({ role: "user", content: [{ type: "text", text }], timestamp });
		if (badReplies === 0 && fullContextSuits(ctx, model, messages)) return [...messages, user(ask)];
		const transcript = condense(stepsOfMessages(messages), job.request.goal ?? "", condensedBudget(model) * scale);
		return [{ role: "system", content: TRANSCRIPT_READER, timestamp }, user(paragraphs(transcript, ask))];
	}

	/** Ends the exchange, and returns the entries that withdraw its triggers. */
	function finish(outcome: Notes | Error): SessionBoundaryDraft[] {
		for (const off of hooks) off();
		job.ended.signal.removeEventListener("abort", cancel);
		if (outcome instanceof Error) reject(outcome);
		else resolve(outcome);
		const entries = ctx.sessionManager.getBranch().slice(start);
		return entries.flatMap((entry) =>
			entry.type === "custom_message" && entry.customType === TRIGGER_MESSAGE ? withdraw(entry.id) : [],
		);
	}

	/** A handoff that the user did not type falls back to pi's compaction. */
	function release(): void {
		if (job.request.origin === "offer" || job.request.origin === "auto") job.run = "released";
	}

	function cancel(): void {
		job.run = "stopped";
		abortRun(ctx);
	}

	const hooks = [
		// This event comes after every extension's `context` handler.
		pi.on("context_with_system", ({ messages }) => {
			if (job.run === "released") job.run = "untouched";
			failure = undefined;
			return { messages: request(messages) };
		}),
		// Without its calls, a reply can run no tool and raise no permission dialog.
		pi.on("message_end", ({ message }) => {
			if (message.role !== "assistant" || message.content.every((block) => block.type !== "toolCall")) return undefined;
			const stopReason = message.stopReason === "stop" ? "toolUse" : message.stopReason;
			return {
				message: { ...message, stopReason, content: message.content.filter((block) => block.type !== "toolCall") },
			};
		}),
		pi.on("turn_end", ({ message, messageEntryId, entries: earlier }, turn) => {
			if (message.role !== "assistant") return undefined;
			const entries = [...earlier, withdraw(messageEntryId)];
			const fault = faultOfNotes(message);
			cost += message.usage.cost.total;
			if (turn.signal?.aborted) {
				job.run = "stopped";
				return { entries: [...entries, ...finish(new Cancelled())] };
			}
			if (!fault) {
				stopRun(host, job, turn);
				return { entries: [...entries, ...finish({ text: contentText(message.content), cost })] };
			}
			if (fault.retry && ++badReplies < MAX_ATTEMPTS) {
				if (badReplies > 1) scale /= 2;
				return { entries, continue: true };
			}
			release();
			failure = fault.reason;
			// After an error pi decides whether to retry, and `agent_before_settle` follows if it does not.
			if (message.stopReason === "error") return { entries };
			return { entries: [...entries, ...finish(new Error(failure))], continue: job.request.inFlight };
		}),
		pi.on("agent_before_settle", ({ entries, context: { canContinue } }) => {
			if (failure !== undefined) {
				return { entries: [...entries, ...finish(new Error(failure))], continue: job.request.inFlight && canContinue };
			}
			return { entries: canContinue ? entries : [...entries, { type: "custom_message", ...TRIGGER }], continue: true };
		}),
		// Only an abort between two requests gets here.
		pi.on("agent_settled", () => void finish(new Cancelled())),
	];
	job.ended.signal.addEventListener("abort", cancel);
	if (ctx.isIdle()) pi.sendMessage(TRIGGER, { triggerTurn: true });
	return promise;
}
