/** `/handoff`. */
import { getSupportedThinkingLevels } from "@earendil-works/pi-ai";
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { modelNames, nameOf, resolveModel } from "../../shared/models.ts";
import { arrivalOf } from "../../shared/stored.ts";
import { tell } from "../../shared/tell.ts";
import { unsentBrief } from "../brief/journal.ts";
import { findTemplates } from "../brief/notes/templates.ts";
import type { Flags } from "../commands/flags.ts";
import { goBack, goNext } from "../commands/navigation.ts";
import { registerCommand, waitForHandoff } from "../commands/register.ts";
import { statusText } from "../commands/status.ts";
import { endHandoff } from "../core/early-end.ts";
import type { Host } from "../core/job.ts";
import { performHandoff } from "../core/perform.ts";
import { hasConversation } from "../core/plan.ts";
import { Cancelled, COMMAND_DESCRIPTION } from "../core/run.ts";
import { placeDraft } from "../destinations/new-session.ts";

const FLAGS = {
	go: { help: "send the draft at once" },
	writer: {
		value: "WRITER",
		help: "who writes the notes: agent, none or provider/id[:level]",
		choices: (ctx) => ["agent", "none", ...modelNames(ctx)],
	},
	template: { value: "NAME", help: "what the notes hold", choices: (ctx) => [...findTemplates(ctx).keys()] },
	model: { value: "MODEL", help: "the successor's model: provider/id[:level]", choices: modelNames },
	pick: { help: "choose the successor's model from a list" },
	resume: { help: "reopen the last unsent handoff", alone: ["go", "model", "pick"] },
	back: { help: "go to the parent session", alone: [] },
	next: { help: "go to a successor", alone: [] },
	status: { help: "show usage, lineage and settings", alone: [] },
	cancel: { help: "stop the handoff in progress", alone: [] },
} satisfies Flags;

export function registerHandoffCommand(host: Host): void {
	registerCommand(host, {
		name: "handoff",
		description: COMMAND_DESCRIPTION,
		usage: "[flags] [goal]",
		flags: FLAGS,
		async run(ctx, flags, goal) {
			if (flags.back) return goBack(ctx);
			if (flags.next) return goNext(ctx);
			if (flags.status) return tell(ctx, statusText(host, ctx));
			if (flags.cancel) return cancel(host, ctx);
			if (flags.pick && flags.model) throw new Error("--pick does not go with --model.");
			const entries = ctx.sessionManager.getBranch();
			const resume = flags.resume ? unsentBrief(entries) : undefined;
			if (flags.resume && !resume) {
				// In a successor whose draft was wiped from the editor.
				const arrival = !hasConversation(ctx) && arrivalOf(entries);
				if (!arrival) throw new Error("This session has no unsent handoff.");
				return placeDraft(ctx, arrival.draft);
			}
			const model = flags.pick ? await pickModel(ctx) : flags.model;
			if (flags.pick && !model) return tell(ctx, "Handoff cancelled.");
			const { go = false, writer, template } = flags;
			void performHandoff(host, ctx, { origin: "command", start: go, goal, writer, template, model, resume });
			await waitForHandoff(host, ctx);
		},
	});
}

async function cancel(host: Host, ctx: ExtensionCommandContext): Promise<void> {
	const { phase, job } = host.state;
	if (!job) return tell(ctx, "No handoff is in progress.");
	if (phase === "switching") throw new Error("It is too late to cancel: the new session is opening.");
	endHandoff(host, ctx, new Cancelled());
	if (job.run === "stopped") await ctx.waitForIdle();
}

async function pickModel(ctx: ExtensionCommandContext): Promise<string | undefined> {
	if (!ctx.hasUI) throw new Error("--pick needs a UI; use --model provider/id.");
	const scoped = ctx.scopedModels.map(({ model }) => nameOf(model));
	const name = await ctx.ui.select("Model for the new session", scoped.length > 0 ? scoped : modelNames(ctx));
	if (!name) return undefined;
	const levels = getSupportedThinkingLevels(resolveModel(ctx, name).model);
	const level = levels.length > 1 ? await ctx.ui.select("Thinking level", levels) : levels[0];
	return level && `${name}:${level}`;
}
