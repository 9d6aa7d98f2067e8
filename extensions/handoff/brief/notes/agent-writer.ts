/** Notes from a turn of the session's own loop. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { sessionModel } from "../../../shared/models.ts";
import { standaloneRequest, startOwnTurn, userMessage } from "../../../shared/own-turn.ts";
import { Cancelled, faultOfNotes } from "../../../shared/reply.ts";
import { stepsOfMessages } from "../../../shared/steps.ts";
import { paragraphs } from "../../../shared/text.ts";
import type { Host, Job } from "../../core/job.ts";
import { abortRun, stopRun } from "../../core/run.ts";
import { type Notes, TRANSCRIPT_READER } from "./ask.ts";
import { condense, condensedBudget } from "./condense.ts";
import { fullContextSuits } from "./context-choice.ts";

export function writeInLoop(host: Host, job: Job, ctx: ExtensionContext, ask: string): Promise<Notes> {
	const { model } = sessionModel(ctx);
	const { promise, resolve, reject } = Promise.withResolvers<Notes>();
	const release = (isFailing: boolean): void => {
		if (job.request.origin === "offer" || job.request.origin === "auto") job.run = isFailing ? "released" : "untouched";
	};
	const cancel = (): void => {
		job.run = "stopped";
		abortRun(ctx);
	};
	job.ended.signal.addEventListener("abort", cancel);
	startOwnTurn(host.pi, ctx, {
		judge: faultOfNotes,
		level: () => undefined,
		onFailing: release,
		request(messages, { isRetry, scale }) {
			if (!isRetry && fullContextSuits(ctx, model, messages)) return [...messages, userMessage(ask)];
			const transcript = condense(stepsOfMessages(messages), job.request.goal ?? "", condensedBudget(model) * scale);
			return standaloneRequest(TRANSCRIPT_READER, paragraphs(transcript, ask));
		},
		onEnd(outcome, _ctx, boundary) {
			job.ended.signal.removeEventListener("abort", cancel);
			if (!(outcome instanceof Error)) {
				stopRun(host, job, ctx);
				return void resolve(outcome);
			}
			reject(outcome);
			if (outcome instanceof Cancelled) {
				job.run = "stopped";
				return undefined;
			}
			release(true);
			return { continue: job.request.inFlight && (boundary?.outcome !== "error" || boundary.context.canContinue) };
		},
	});
	return promise;
}
