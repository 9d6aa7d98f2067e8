/** `/handoff-relay`: agents hand on by themselves, within a step limit and a cost limit. */
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { modelNames, resolveModel, sessionModel } from "../../shared/model/models.ts";
import { FORMAT_VERSION, type Relay } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { paragraphs } from "../../shared/text/text.ts";
import { DEFAULT_GOAL } from "../brief/draft.ts";
import { freshUnsentBrief, hasConversation, waitingArrival } from "../brief/journal.ts";
import type { Handoffs } from "../core/handoffs.ts";
import { commandName, sendPrompt } from "../core/run.ts";
import { resumeRequest } from "../destinations/choose.ts";
import type { Authorship } from "../inbox/authorship.ts";
import { busyMessage, otherOwner, sessionToResume } from "../relay/registry.ts";
import type { Relays } from "../relay/relays.ts";
import { describeRelay, hasAnswered, LAST_CALL, latestRelay, RELAY_DESCRIPTION, spentShare } from "../relay/state.ts";
import { wakeAfterHold } from "../relay/watch.ts";
import { isModelOnCommandLine } from "../support/session-model.ts";
import { type Command, defineCommand } from "./define.ts";
import { type Flags, formatArguments, type Values } from "./flags.ts";
import { goTo, restoreModel, takeForwarded } from "./navigation.ts";
import { chosenModel } from "./pick-model.ts";

const DEFAULT_STEPS = 10;
const AFTER_INTERRUPTION =
	"The relay was interrupted. Whatever ran in the background, such as subagents, servers or builds, may have stopped or finished without a report. Check on that work before you rely on it or start it again. Then carry on with the relay's task.";
const AFTER_ANSWER = "Carry on with what is left of the relay's task. What ran in the background may have stopped.";

const FLAGS = {
	"max-steps": { value: "N", help: `the most handoffs (default ${DEFAULT_STEPS})`, isLimit: true },
	"max-cost": { value: "USD", help: "the most to spend, over all sessions", isLimit: true },
	model: { value: "MODEL", help: "the model from the next hop on: provider/id[:level]", choices: modelNames },
	pick: { help: "choose that model from a list", excludes: ["model"] },
	resume: {
		help: "continue this folder's stopped or interrupted relay",
		alone: ["max-steps", "max-cost", "model", "pick"],
	},
	status: { help: "show steps and spending", alone: [] },
	off: { help: "end the relay, or discard an interrupted one", alone: [] },
} satisfies Flags;
type Given = Values<typeof FLAGS>;

export function relayCommand(pi: ExtensionAPI, handoffs: Handoffs, relays: Relays, authorship: Authorship): Command {
	async function begin(ctx: ExtensionCommandContext, task: string, changes: Partial<Relay>): Promise<void> {
		const active = relays.active(ctx);
		if (active && !task && Object.keys(changes).length > 0) return relays.turnOn(ctx, { ...active, ...changes });
		if (active) {
			throw new Error(`A relay is already on (${describeRelay(active)}); --resume continues it and --off ends it.`);
		}
		const waiting = waitingArrival(ctx);
		if (!task && !waiting && !hasConversation(ctx)) throw new Error("A relay needs a task: /handoff-relay <task>.");
		const text = task || waiting?.goal || DEFAULT_GOAL;
		const limits = { step: 0, maxSteps: DEFAULT_STEPS, spent: 0 };
		await relays.turnOn(ctx, { version: FORMAT_VERSION, task: maskAndStripEscapes(text), ...limits, ...changes });
		// A draft that waits has had to make way for this command in the editor.
		const prompt = waiting ? paragraphs(waiting.draft, task) : text;
		authorship.vouchFor(prompt);
		await sendPrompt(pi, ctx, prompt);
	}

	async function resume(ctx: ExtensionCommandContext, flags: Given, changes: Partial<Relay>): Promise<void> {
		const latest = latestRelay(ctx);
		if (!latest || latest.movedTo) {
			const found = [sessionToResume(ctx.cwd), latest?.movedTo].find(
				(path) => path && path !== ctx.sessionManager.getSessionFile(),
			);
			if (!found) throw new Error("This folder has no relay to resume.");
			const input = formatArguments({ ...flags, pick: false, model: changes.model });
			return goTo(ctx, found, { command: `/${commandName(pi, RELAY_DESCRIPTION)} ${input}` });
		}
		const relay = { ...latest.relay, ...changes, ended: undefined };
		if (latest.relay.ended && relay.step >= relay.maxSteps) {
			throw new Error(`The relay is at its step limit (${describeRelay(relay)}); add a higher --max-steps.`);
		}
		if (spentShare(relay) >= LAST_CALL) {
			throw new Error(`The relay is at its cost limit (${describeRelay(relay)}); add a higher --max-cost.`);
		}
		const brief = freshUnsentBrief(ctx);
		await relays.turnOn(ctx, relay);
		if (!ctx.isIdle()) return;
		const draft = waitingArrival(ctx)?.draft;
		if (!brief && !draft) return sendPrompt(pi, ctx, hasAnswered(ctx) ? AFTER_ANSWER : AFTER_INTERRUPTION);
		// The successor gets this with its draft, as a message that the agent has not read.
		const note = { customType: "handoff-relay-resumed", content: AFTER_INTERRUPTION, display: true };
		pi.sendMessage(note, { triggerTurn: false });
		if (brief) {
			await handoffs.start(ctx, resumeRequest(pi, ctx, brief, true));
			await handoffs.waitForHandoff(ctx);
		} else if (draft) await sendPrompt(pi, ctx, draft);
	}

	async function turnOff(ctx: ExtensionCommandContext): Promise<void> {
		const active = relays.active(ctx);
		if (active) return relays.end(ctx, active, "turned off", true);
		if (!sessionToResume(ctx.cwd)) return tell(ctx, "No relay is running.");
		await relays.release(ctx, true);
		tell(ctx, "This folder's relay is discarded. Its sessions are kept.");
	}

	return defineCommand({
		usage: "/handoff-relay [flags] [task]",
		flags: FLAGS,
		onSettled: (ctx) => wakeAfterHold(pi, ctx, relays),
		async run(ctx, flags, task) {
			if (takeForwarded() && !isModelOnCommandLine()) await restoreModel(pi, ctx);
			const owner = otherOwner(ctx.cwd);
			if (flags.status) return tell(ctx, owner ? busyMessage(owner) : relayStatus(ctx));
			if (owner) throw new Error(busyMessage(owner));
			if (flags.off) return turnOff(ctx);
			const changes = parseLimits(flags);
			sessionModel(ctx);
			const model = await chosenModel(ctx, flags);
			if (model) resolveModel(ctx, model);
			if (handoffs.job) throw new Error("A handoff is in progress; try again when it is over.");
			const all = { ...changes, ...(model && { model }) };
			return flags.resume ? resume(ctx, flags, all) : begin(ctx, task, all);
		},
	});
}

function parseLimits({ "max-steps": steps, "max-cost": cost }: Given): Partial<Relay> {
	if (steps && !/^0*[1-9]\d{0,5}$/.test(steps)) {
		throw new Error(`--max-steps must be a whole number from 1 to 999999, not "${steps}".`);
	}
	const maxCost = Number(cost?.match(/^\$?(\d{0,9}\.?\d+)$/)?.[1]);
	if (cost && !(maxCost > 0 && Number.isFinite(maxCost))) {
		throw new Error(`--max-cost must be an amount in dollars above 0, such as 2.50, not "${cost}".`);
	}
	return { ...(steps && { maxSteps: Number(steps) }), ...(cost && { maxCost }) };
}

function relayStatus(ctx: ExtensionCommandContext): string {
	const latest = latestRelay(ctx);
	if (!latest) {
		const last = sessionToResume(ctx.cwd);
		return `No relay is running.${last ? ` /handoff-relay --resume continues the last one, in ${last}.` : ""}`;
	}
	const { relay, movedTo } = latest;
	let state = movedTo ? `went on in ${movedTo}` : "on";
	if (relay.ended) state = `stopped, ${relay.ended}`;
	return `Relay ${state}: ${describeRelay(relay)}.${relay.model ? `\nModel: ${relay.model}` : ""}\nTask: ${relay.task}`;
}
