/** The `handoff:prepare` event, by which other extensions add to a brief or ask a handoff to wait. */
import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Cancelled } from "../../shared/model/reply.ts";
import { tell, warnOnce } from "../../shared/tell.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { oneLine } from "../../shared/text/text.ts";
import { type Participant, type Plan, Postponed, type Preparation } from "../core/request.ts";
import type { Attachment } from "../record/state.ts";

export const PREPARE_EVENT = "handoff:prepare";
const LONGEST_WAIT_MS = 2000;
const ASK_AGAIN_MS = 500;
const REASON_TOKENS = 100;
const CHOICES = {
	here: "Hand off in this session",
	now: "Hand off anyway",
	wait: "Wait, then hand off",
	cancel: "Cancel",
};

export interface PrepareEvent {
	version: 1;
	origin: Plan["origin"];
	note: (title: string, text: string) => void;
	/** `isProcess` says that it will not end by itself, as a server does not. */
	hold: (reason: string, options?: { isProcess?: boolean }) => void;
	waitUntil: (promise: PromiseLike<unknown>) => void;
}

interface Answers {
	attachments: Attachment[];
	/** Why the handoff should wait. Empty if it need not. */
	hold: string;
	hasProcess: boolean;
}

async function askNeighbours(pi: ExtensionAPI, origin: Plan["origin"]): Promise<Answers> {
	const attachments: Attachment[] = [];
	const holds: string[] = [];
	let hasProcess = false;
	const waits: PromiseLike<unknown>[] = [];
	pi.events.emit(PREPARE_EVENT, {
		version: 1,
		origin,
		// The callers are other people's JavaScript.
		note: (title, text) => void attachments.push({ title: String(title), text: String(text) }),
		hold(reason, options) {
			holds.push(oneLine(maskAndStripEscapes(String(reason || "No reason given.")), REASON_TOKENS));
			hasProcess ||= options?.isProcess === true;
		},
		waitUntil: (promise) => void waits.push(promise),
	} satisfies PrepareEvent);
	if (waits.length > 0) {
		const timer = new AbortController();
		await Promise.race([Promise.allSettled(waits), sleep(LONGEST_WAIT_MS, undefined, timer)]);
		timer.abort();
	}
	return { attachments: [...attachments], hold: holds.join(" "), hasProcess };
}

/** Asks again and again, since a neighbour does not say when its hold is over. */
export async function waitOutHolds(
	pi: ExtensionAPI,
	origin: Plan["origin"],
	signal: AbortSignal,
): Promise<Attachment[]> {
	for (;;) {
		await sleep(ASK_AGAIN_MS, undefined, { signal });
		const { attachments, hold, hasProcess } = await askNeighbours(pi, origin);
		signal.throwIfAborted();
		// Only a person can end a process, and an agent's handoff goes in place beside one.
		if (!hold || (hasProcess && origin === "tool")) return attachments;
	}
}

export function prepareNeighbours(pi: ExtensionAPI, isInRelay: (ctx: ExtensionContext) => boolean): Participant {
	async function prepare({ ctx, plan, signal, waitFor, stayHere }: Preparation): Promise<Attachment[]> {
		const { attachments, hold, hasProcess } = await askNeighbours(pi, plan.origin);
		signal.throwIfAborted();
		// A session that goes on cuts nothing off.
		if (!hold || plan.destination.audience !== "successor") return attachments;
		const cause = `Another extension asks the handoff to wait: ${hold}`;
		if (!plan.isByUser && isInRelay(ctx) && !hasProcess && !plan.isFull) {
			if (plan.timing === "now") warnOnce(ctx, cause);
			throw new Postponed(
				`${cause}\nHand off once that is over. If you have nothing else to do meanwhile, end your turn.`,
			);
		}
		// Such a brief is written for another session.
		const canStay = !plan.destination.cwd && !plan.saved;
		if (!plan.isByUser || !ctx.hasUI) {
			if (!canStay) throw new Error(cause);
			tell(ctx, `The handoff happens in this session, so that nothing is cut off: ${hold}`);
			stayHere(hold);
			return attachments;
		}

		// An offer is made inside a run, which cannot be kept waiting.
		const options = [canStay && CHOICES.here, CHOICES.now, plan.timing !== "now" && CHOICES.wait, CHOICES.cancel];
		const choice = await ctx.ui.select(
			cause,
			options.filter((option) => option !== false),
			{ signal },
		);
		if (choice === CHOICES.here) stayHere(hold);
		if (choice === CHOICES.here || choice === CHOICES.now) return attachments;
		if (choice !== CHOICES.wait) throw new Cancelled();
		waitFor(`another extension: ${hold}`);
		return waitOutHolds(pi, plan.origin, signal);
	}
	return { prepare };
}
