/** Notes from a turn of the session's own loop: on its full context while that is cached, and otherwise condensed. */
import { type Api, getSupportedThinkingLevels, type Model, type ModelThinkingLevel } from "@earendil-works/pi-ai";
import {
	type BoundaryState,
	type ExtensionAPI,
	type ExtensionContext,
	estimateTokens,
} from "@earendil-works/pi-coding-agent";
import { isLocal, PI_MARGIN, sessionModel, thinkingBudget } from "../../shared/model/models.ts";
import { type Attempts, Cancelled, type Reply } from "../../shared/model/reply.ts";
import { type AgentMessage, fullText, stepsOfMessages } from "../../shared/session/steps.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { sum, tokens } from "../../shared/text/text.ts";
import { noteRequest } from "../record/seen.ts";
import { type Ask, TRANSCRIPT_READER } from "./ask.ts";
import { extendsLastRequest, keepsCacheAcrossLevels, seemsWarm } from "./cache-state.ts";
import { condensedBudget } from "./condense.ts";
import { askAsResult, askAsUser } from "./outgoing.ts";
import { standaloneRequest, startOwnTurn } from "./own-turn.ts";

/** pi lowers a thinking budget that leaves less than this for the answer. */
const LEAST_ANSWER = 1024;
/** Keeps an extension that queues a message after every turn from having the notes written for ever. */
const MOST_ROUNDS = 5;

export interface InLoopOrder {
	ask: Ask;
	signal: AbortSignal;
	/** The run has work of its own, which goes on if the notes fail. */
	hasWork: boolean;
	/** Whether the run has to take another turn. The notes are then written again, in the light of what it brings. */
	mustGoOn: (boundary: BoundaryState) => boolean;
	/** These three are called inside pi's hooks, where the run can still be steered. */
	onWritten: () => void;
	onCancelled: () => void;
	onFailing: (isFailing: boolean) => void;
}

export function writeInLoop(pi: ExtensionAPI, ctx: ExtensionContext, order: InLoopOrder): Promise<Reply> {
	const { ask, signal, onFailing, onCancelled } = order;
	const { model } = sessionModel(ctx);
	const { promise, resolve, reject } = Promise.withResolvers<Reply>();
	/** Once the thinking level has been lowered for a cold cache, the cache is lost whatever comes to light later. */
	let isCold = false;
	/** The last request had the whole context, in which a provider may refuse something, such as an image. */
	let isWhole = false;
	/** In tokens. It is kept for a retry, since pi forgets the provider's count when a reply is withdrawn. */
	let context = 0;

	function level({ isRetry }: Attempts, hasNewPrompt: boolean): ModelThinkingLevel | undefined {
		const levels = getSupportedThinkingLevels(model);
		isCold ||= isRetry || hasNewPrompt || !seemsWarm(pi, ctx, model) || !fitsWindow(pi, ctx, model, ask);
		if (isCold) return levels[0];
		// Turning thinking off altogether would lose even such a model's cache.
		const canLower = keepsCacheAcrossLevels(model) && pi.getThinkingLevel() !== "off";
		return canLower ? levels.find((each) => each !== "off") : undefined;
	}

	function request(messages: AgentMessage[], { isRetry, scale }: Attempts, redactedGoal?: string): AgentMessage[] {
		// A goal passes through other extensions' redactions like all else. A handoff in the middle of a run has none.
		if (redactedGoal !== undefined) ask.goal = redactedGoal;
		noteRequest(pi, messages);
		const steps = stepsOfMessages(messages);
		const size = sum(messages.map((message) => estimateTokens(message)));
		const isWarm = !isCold && seemsWarm(pi, ctx, model) && extendsLastRequest(pi, messages);
		context = Math.max(context, size, ctx.getContextUsage()?.tokens ?? 0);
		isWhole =
			!isRetry && (isWarm || context <= condensedBudget(model, context)) && fitsWindow(pi, ctx, model, ask, size);
		if (isWhole) return (isWarm && isLocal(model) ? askAsResult : askAsUser)(messages, ask.after(steps));
		const density = context / Math.max(1, size, sum(steps.map((step) => tokens(fullText(step)))));
		const budget = condensedBudget(model, context, density);
		return standaloneRequest(TRANSCRIPT_READER, ask.withTranscript(steps, budget * scale));
	}

	function write(round: number, spent: number): void {
		startOwnTurn(pi, ctx, {
			material: ctx.isIdle() ? maskAndStripEscapes(ask.goal) : undefined,
			form: ask.form,
			hasFallback: () => isWhole,
			level,
			request,
			onFailing,
			onEnd(outcome, boundary) {
				if (!(outcome instanceof Error) && boundary && round < MOST_ROUNDS && order.mustGoOn(boundary)) {
					write(round + 1, spent + outcome.cost);
					return { continue: true };
				}
				signal.removeEventListener("abort", onCancelled);
				if (!(outcome instanceof Error)) {
					order.onWritten();
					return void resolve({ text: outcome.text, cost: spent + outcome.cost });
				}
				reject(outcome);
				if (outcome instanceof Cancelled) return void onCancelled();
				onFailing(true);
				return { continue: order.hasWork && (boundary?.outcome !== "error" || boundary.context.canContinue) };
			},
		});
	}

	signal.addEventListener("abort", onCancelled);
	write(1, 0);
	return promise;
}

function fitsWindow(pi: ExtensionAPI, ctx: ExtensionContext, model: Model<Api>, ask: Ask, estimate = 0): boolean {
	const usage = ctx.getContextUsage();
	// A thinking budget that pi has to clamp changes the request, which misses the cache.
	const thinking = thinkingBudget(pi, model, pi.getThinkingLevel());
	// Notes seldom take half their cap, and those that are cut off are asked for again with a transcript.
	const answer = Math.max(LEAST_ANSWER, ask.form.mostTokens / 2);
	const needed = Math.max(estimate, usage?.tokens ?? 0) + ask.mostTokensAfter + PI_MARGIN + thinking + answer;
	return needed <= (usage?.contextWindow ?? Number.POSITIVE_INFINITY);
}
