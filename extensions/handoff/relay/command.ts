/** `/handoff-relay`: agents hand on by themselves, within a step limit and a cost limit. */
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { maskAndStripEscapes } from "../../shared/mask.ts";
import { modelNames, resolveModel, sessionModel } from "../../shared/models.ts";
import { FORMAT_VERSION, type Relay } from "../../shared/stored.ts";
import { tell } from "../../shared/tell.ts";
import { DEFAULT_GOAL } from "../brief/draft.ts";
import { freshUnsentBrief, save } from "../brief/journal.ts";
import type { Flags, Values } from "../commands/flags.ts";
import { registerCommand, waitForHandoff } from "../commands/register.ts";
import type { Host } from "../core/job.ts";
import { performHandoff } from "../core/perform.ts";
import { hasConversation } from "../core/plan.ts";
import { endRelay, LAST_CALL } from "./limits.ts";
import { activeRelay, describeRelay, latestRelay, spentShare } from "./state.ts";
import { watchRelay } from "./watch.ts";

const DEFAULT_STEPS = 10;

const FLAGS = {
	"max-steps": { value: "N", help: `the most handoffs (default ${DEFAULT_STEPS})` },
	"max-cost": { value: "USD", help: "the most to spend, over all sessions" },
	model: { value: "MODEL", help: "the model from the next hop on: provider/id[:level]", choices: modelNames },
	resume: { help: "continue a stopped or interrupted relay", alone: ["max-steps", "max-cost", "model"] },
	status: { help: "show steps and spending", alone: [] },
	off: { help: "end the relay", alone: [] },
} satisfies Flags;

export function registerRelay(host: Host): void {
	const { pi } = host;
	const watch = watchRelay(host);

	function arm(ctx: ExtensionCommandContext, relay: Relay): void {
		save(pi, "handoff-relay", relay);
		watch(ctx);
		tell(ctx, `Relay on: ${describeRelay(relay)}. /handoff-relay --off ends it.`);
	}

	/** `pi -p` exits when the command returns, so there it lasts as long as the relay. */
	async function sendRelayPrompt(ctx: ExtensionCommandContext, text: string): Promise<void> {
		const started = Promise.withResolvers<void>();
		const off = ctx.hasUI ? undefined : pi.on("agent_start", () => started.resolve());
		pi.sendUserMessage(text, { deliverAs: "followUp" });
		if (!off) return;
		await started.promise.finally(off);
		await ctx.waitForIdle();
		await host.done;
	}

	async function resume(ctx: ExtensionCommandContext, changes: Partial<Relay>): Promise<void> {
		const latest = latestRelay(ctx);
		if (!latest) throw new Error("This session has no relay to resume.");
		if (latest.movedTo) throw new Error(`The relay went on in ${latest.movedTo}; /handoff --next goes there.`);
		const relay = { ...latest.relay, ...changes, ended: undefined };
		if (latest.relay.ended && relay.step >= relay.maxSteps)
			throw new Error(`The relay is at its step limit (${describeRelay(relay)}); add a higher --max-steps.`);
		if (spentShare(relay) >= LAST_CALL)
			throw new Error(`The relay is at its cost limit (${describeRelay(relay)}); add a higher --max-cost.`);
		const brief = freshUnsentBrief(ctx.sessionManager.getBranch());
		arm(ctx, relay);
		if (!ctx.isIdle()) return;
		if (!brief) return sendRelayPrompt(ctx, "Carry on with the relay's task.");
		void performHandoff(host, ctx, { origin: "command", start: true, resume: brief });
		await waitForHandoff(host, ctx);
	}

	registerCommand(host, {
		name: "handoff-relay",
		description: "Let agents hand a task on by themselves, within limits",
		usage: "[flags] [task]",
		flags: FLAGS,
		async run(ctx, flags, task) {
			const active = activeRelay(ctx);
			if (flags.status) return tell(ctx, relayStatus(ctx));
			if (flags.off) return active ? endRelay(host, ctx, active, "turned off") : tell(ctx, "No relay is running.");
			const changes = parseChanges(ctx, flags);
			sessionModel(ctx);
			if (host.state.job) throw new Error("A handoff is in progress; try again when it is over.");
			if (flags.resume) return resume(ctx, changes);
			if (active && !task && Object.keys(changes).length > 0) return arm(ctx, { ...active, ...changes });
			if (active)
				throw new Error(`A relay is already on (${describeRelay(active)}); --resume continues it and --off ends it.`);
			if (!task && !hasConversation(ctx)) throw new Error("A relay needs a task: /handoff-relay <task>.");
			const text = task || DEFAULT_GOAL;
			arm(ctx, {
				version: FORMAT_VERSION,
				task: maskAndStripEscapes(text),
				step: 0,
				maxSteps: DEFAULT_STEPS,
				spent: 0,
				...changes,
			});
			await sendRelayPrompt(ctx, text);
		},
	});
}

function parseChanges(ctx: ExtensionCommandContext, flags: Values<typeof FLAGS>): Partial<Relay> {
	const { "max-steps": steps, "max-cost": cost, model } = flags;
	if (steps && !/^0*[1-9]\d{0,5}$/.test(steps))
		throw new Error(`--max-steps must be a whole number from 1 to 999999, not "${steps}".`);
	const maxCost = Number(cost?.match(/^\$?(\d{0,9}\.?\d+)$/)?.[1]);
	if (cost && !(maxCost > 0 && Number.isFinite(maxCost)))
		throw new Error(`--max-cost must be an amount in dollars above 0, such as 2.50, not "${cost}".`);
	if (model) resolveModel(ctx, model);
	return { ...(steps && { maxSteps: Number(steps) }), ...(cost && { maxCost }), ...(model && { model }) };
}

function relayStatus(ctx: ExtensionCommandContext): string {
	const latest = latestRelay(ctx);
	if (!latest) return "No relay is running.";
	const { relay, movedTo } = latest;
	const state = relay.ended ? `stopped, ${relay.ended}` : movedTo ? `went on in ${movedTo}` : "on";
	return `Relay ${state}: ${describeRelay(relay)}.${relay.model ? `\nModel: ${relay.model}` : ""}\nTask: ${relay.task}`;
}
