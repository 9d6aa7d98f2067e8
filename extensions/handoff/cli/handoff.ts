/** `/handoff`. */
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { modelNames, resolveModel } from "../../shared/model/models.ts";
import { parentFile } from "../../shared/session/link.ts";
import { tell } from "../../shared/tell.ts";
import { goalIn } from "../brief/draft.ts";
import { describeSuccessor, successorsOf, unsentBrief, waitingArrival } from "../brief/journal.ts";
import type { Handoffs } from "../core/handoffs.ts";
import { planHandoff } from "../core/plan.ts";
import type { Destination, Request } from "../core/request.ts";
import { sendPrompt } from "../core/run.ts";
import { resumeRequest, usualDestination } from "../destinations/choose.ts";
import { exported } from "../destinations/export.ts";
import { inPlace } from "../destinations/in-place.ts";
import { newSession } from "../destinations/new-session.ts";
import { otherFolder, sessionInFolder, sideSession } from "../destinations/saved-session.ts";
import { turnToolsOn } from "../neighbours/tools.ts";
import { findTemplates } from "../notes/templates.ts";
import { WRITERS } from "../notes/writer.ts";
import { editSettings } from "../settings/dialog.ts";
import { ensureSessionFile, placeDraft } from "../successor/arrival.ts";
import { switchModel } from "../support/session-model.ts";
import { type RelayLine, statusForUser } from "../views/status.ts";
import { type Command, defineCommand } from "./define.ts";
import type { Flags, Values } from "./flags.ts";
import { goTo, restoreModel, startOver, takeForwarded } from "./navigation.ts";
import { chosenModel } from "./pick-model.ts";

const MODEL = "the successor's model: provider/id[:level], or a list";
const MOVE = "go to the parent session, or to a successor";
const FOR_SESSIONS = ["go", "here", "new", "stay", "cwd", "model", "pick"];

function flagsOf(pi: ExtensionAPI) {
	return {
		go: { help: "send the draft at once" },
		here: { help: "hand off in this session, like /compact", excludes: ["new", "stay", "cwd"] },
		new: { help: "open a new session, whatever the setting" },
		stay: { help: "start a side task, and keep this session", excludes: ["go"] },
		cwd: { value: "DIR", help: "the successor works in another folder" },
		out: { value: "FILE", help: "only write the brief to a Markdown file", excludes: FOR_SESSIONS },
		copy: { help: "only copy the brief to the clipboard", excludes: FOR_SESSIONS },
		writer: {
			value: "WRITER",
			help: "notes by: agent, none or provider/id[:level]",
			choices: (ctx) => [...WRITERS, ...modelNames(ctx)],
		},
		template: { value: "NAME", help: "what the notes hold", choices: (ctx) => [...findTemplates(pi, ctx).keys()] },
		model: { value: "MODEL", help: MODEL, choices: modelNames },
		pick: { help: MODEL, excludes: ["model"] },
		resume: { help: "reopen the last unsent handoff", alone: ["go", "model", "pick"] },
		back: { help: MOVE, alone: [] },
		next: { help: MOVE, alone: [] },
		status: { help: "show usage, linked sessions and settings", alone: [] },
		tools: { help: "turn on the tools that began switched off", alone: [] },
		settings: { help: "change the settings", alone: [] },
		cancel: { help: "stop the handoff in progress", alone: [] },
	} satisfies Flags;
}
type Given = Values<ReturnType<typeof flagsOf>>;

export function handoffCommand(pi: ExtensionAPI, handoffs: Handoffs, relayLine: RelayLine): Command {
	async function perform(ctx: ExtensionCommandContext, request: Request): Promise<void> {
		await handoffs.start(ctx, request);
		await handoffs.waitForHandoff(ctx);
	}

	async function resume(ctx: ExtensionCommandContext, flags: Given): Promise<void> {
		const brief = unsentBrief(ctx.sessionManager.getEntries(), ctx.sessionManager.getSessionFile());
		const arrival = waitingArrival(ctx);
		if (brief && !arrival?.isHere)
			return perform(ctx, resumeRequest(pi, ctx, brief, flags.go ?? false, await chosenModel(ctx, flags)));
		// The draft waits in this session, and was wiped from the editor.
		if (!arrival) throw new Error("This session has no unsent handoff.");
		const model = await chosenModel(ctx, flags);
		if (model) await switchModel(pi, ctx, model, resolveModel(ctx, model).level ?? pi.getThinkingLevel());
		if (flags.go || !ctx.hasUI) await sendPrompt(pi, ctx, arrival.draft);
		else placeDraft(ctx, arrival.draft);
	}

	async function goBack(ctx: ExtensionCommandContext): Promise<void> {
		const parent = parentFile(ctx.sessionManager);
		if (!parent) throw new Error("This session has no saved parent.");
		await goTo(ctx, parent);
	}

	async function goNext(ctx: ExtensionCommandContext): Promise<void> {
		const all = successorsOf(ctx.sessionManager.getEntries(), ctx.sessionManager.getSessionFile());
		if (all.length === 0) throw new Error("This session has no successor.");
		const labels = all.map((each, at) => `${at + 1}. ${describeSuccessor(each)}`).reverse();
		const choice = all.length > 1 && ctx.hasUI ? await ctx.ui.select("Go to which successor?", labels) : labels[0];
		const successor = all.toReversed()[labels.indexOf(choice ?? "")];
		if (successor) await (successor.path ? goTo(ctx, successor.path) : resume(ctx, {}));
	}

	async function handOff(ctx: ExtensionCommandContext, flags: Given, goal: string): Promise<void> {
		const { go = false, writer, template } = flags;
		const forwarded = takeForwarded();
		if (forwarded?.tools) pi.setActiveTools(forwarded.tools);
		if (forwarded) await restoreModel(pi, ctx);
		const request: Request = {
			origin: "command",
			destination: await destinationOf(pi, ctx, flags),
			start: go,
			goal,
			writer,
			template,
			earlier: forwarded?.earlier,
		};
		const arrival = handoffs.job ? undefined : waitingArrival(ctx);
		if (arrival && !arrival.isHere && request.destination.audience === "successor") {
			// Whatever is wrong with the request is refused here, where the draft still is.
			planHandoff(pi, ctx, { ...request, model: flags.model });
			// The successor stays in this folder, which may not be the parent's.
			const cwd = request.destination.cwd ?? ctx.cwd;
			if (await startOver(pi, ctx, arrival, { ...flags, new: true, cwd }, goal)) return;
		}
		if (arrival && flags.stay) await ensureSessionFile(pi, ctx);
		// A draft that waits here has notes already. Only a side task with a goal of its own needs others.
		const inherited = arrival &&
			!(flags.stay && goal) && { earlier: goalIn(arrival), notes: arrival.notes, writer: "none" };
		await perform(ctx, { ...request, ...inherited, model: await chosenModel(ctx, flags) });
	}

	return defineCommand({
		usage: "/handoff [flags] [goal]",
		flags: flagsOf(pi),
		onSettled: (ctx) => handoffs.claim(ctx),
		async run(ctx, flags, goal) {
			if (flags.back) return goBack(ctx);
			if (flags.next) return goNext(ctx);
			if (flags.status) return tell(ctx, statusForUser(pi, ctx, handoffs.phase, relayLine));
			if (flags.tools) return turnToolsOn(pi, ctx);
			if (flags.settings) return editSettings(pi, ctx);
			if (flags.cancel) return handoffs.cancel(ctx);
			return flags.resume ? resume(ctx, flags) : handOff(ctx, flags, goal);
		},
	});
}

async function destinationOf(
	pi: ExtensionAPI,
	ctx: ExtensionCommandContext,
	{ out, copy, stay, cwd, here, new: isNew }: Given,
): Promise<Destination> {
	if (out || copy) return exported(ctx, out, copy ?? false);
	const folder = cwd === undefined ? undefined : otherFolder(ctx, cwd);
	if (stay) return sideSession(pi, ctx, folder);
	if (folder) return sessionInFolder(pi, ctx, folder);
	if (here) return inPlace(pi);
	return isNew ? newSession(pi) : usualDestination(pi, ctx);
}
