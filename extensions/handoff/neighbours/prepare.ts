/** Other extensions add to a brief or hold a handoff: by the `handoff:prepare` event, or by their background work. */
import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Cancelled } from "../../shared/model/reply.ts";
import { tell, warnOnce } from "../../shared/tell.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { oneLine } from "../../shared/text/text.ts";
import { type Destination, type Plan, Postponed, type Preparation } from "../core/request.ts";
import type { Attachment } from "../record/state.ts";
import { backgroundWork, type Work } from "./background.ts";

const LONGEST_WAIT_MS = 2000;
const ASK_AGAIN_MS = 500;
const REASON_TOKENS = 100;
const CHOICES = {
	here: "Hand off in this session",
	now: "Hand off anyway",
	wait: "Wait, then hand off",
	cancel: "Cancel",
};

interface PrepareEvent {
	version: 1;
	origin: Plan["origin"];
	note: (title: string, text: string) => void;
	/** `isProcess` says that it will not end by itself, as a server does not. */
	hold: (reason: string, options?: { isProcess?: boolean }) => void;
	waitUntil: (promise: PromiseLike<unknown>) => void;
}

interface Answers {
	attachments: Attachment[];
	work: Work[];
	/** Why the handoff should wait. Empty if it need not. */
	hold: string;
	hasProcess: boolean;
}

async function askNeighbours(pi: ExtensionAPI, origin: Plan["origin"], signal: AbortSignal): Promise<Answers> {
	const attachments: Attachment[] = [];
	const holds: Work[] = [];
	const work: Work[] = [];
	const waits: PromiseLike<unknown>[] = backgroundWork(pi).map(async (found) => work.push(...(await found)));
	pi.events.emit("handoff:prepare", {
		version: 1,
		origin,
		// The callers are other people's JavaScript.
		note: (title, text) => void attachments.push({ title: String(title), text: String(text) }),
		hold(reason, options) {
			holds.push({ text: String(reason || "No reason given."), isProcess: options?.isProcess === true });
		},
		waitUntil: (promise) => void waits.push(promise),
	} satisfies PrepareEvent);
	const timer = new AbortController();
	await Promise.race([Promise.allSettled(waits), sleep(LONGEST_WAIT_MS, undefined, timer)]);
	timer.abort();
	signal.throwIfAborted();
	const all = [...holds, ...work];
	const hold = all.map(({ text }) => oneLine(maskAndStripEscapes(text), REASON_TOKENS)).join(" ");
	return { attachments: [...attachments], work: [...work], hold, hasProcess: all.some(({ isProcess }) => isProcess) };
}

/** Asks again and again, since a neighbour does not say when its hold is over. */
export async function waitOutHolds(pi: ExtensionAPI, origin: Plan["origin"], signal: AbortSignal): Promise<Answers> {
	for (;;) {
		await sleep(ASK_AGAIN_MS, undefined, { signal });
		const answers = await askNeighbours(pi, origin, signal);
		// Only a person can end a process, and an agent's handoff goes in place beside one.
		if (!answers.hold || (answers.hasProcess && origin === "tool")) return answers;
	}
}

/** Resolves to the neighbours' sections for the record, once any hold is settled. */
export async function prepareNeighbours(
	pi: ExtensionAPI,
	preparation: Preparation,
	isInRelay: boolean,
): Promise<Attachment[]> {
	const { plan, signal } = preparation;
	let answers = await askNeighbours(pi, plan.origin, signal);
	// A session that goes on cuts nothing off.
	if (answers.hold && plan.destination.audience === "successor") {
		const choice = await chooseOnHold(preparation, answers, isInRelay);
		if (choice === CHOICES.here) preparation.stayHere(answers.hold);
		else if (choice === CHOICES.wait) {
			preparation.waitFor(`another extension: ${answers.hold}`);
			answers = await waitOutHolds(pi, plan.origin, signal);
		} else if (choice !== CHOICES.now) throw new Cancelled();
	}
	const text = answers.work.map((work) => `${work.text} ${fateOf(work, plan.destination)}`).join("\n");
	return [...answers.attachments, ...(text ? [{ title: "Background work at the handoff", text }] : [])];
}

/** Resolves to one of `CHOICES`, or to nothing if the dialog was closed. */
async function chooseOnHold(
	{ ctx, plan, signal }: Preparation,
	{ hold, hasProcess }: Answers,
	isInRelay: boolean,
): Promise<string | undefined> {
	const cause = `Another extension asks the handoff to wait: ${hold}`;
	if (!plan.isByUser && isInRelay && !hasProcess && !plan.isFull) {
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
		return CHOICES.here;
	}
	// An offer is made inside a run, which cannot be kept waiting.
	const options = [canStay && CHOICES.here, CHOICES.now, plan.timing !== "now" && CHOICES.wait, CHOICES.cancel];
	const offered = options.filter((option) => option !== false);
	return ctx.ui.select(cause, offered, { signal });
}

function fateOf({ isInherited }: Work, { audience }: Destination): string {
	if (audience === "here") return "That goes on, and reports here.";
	if (audience !== "successor") return "That stays with the session which started it. You will get no result from it.";
	return isInherited
		? "Unlike other background work it has not ended: it reports to you, unless the user left it with the parent session."
		: "If that was still going, the handoff ended it, and no result will come. Start it again if you need it.";
}
