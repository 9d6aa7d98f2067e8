/** Opening the successor. An error thrown from `setup` or `withSession` would end the terminal UI, so none may be. */
import type { ModelThinkingLevel } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { resolveModel } from "../../shared/models.ts";
import { type Arrival, type Brief, RECORD_MESSAGE } from "../../shared/stored.ts";
import { tell } from "../../shared/tell.ts";
import { messageOf, paragraphs } from "../../shared/text.ts";
import { composeDraft, successorName } from "../brief/draft.ts";
import { imageMessage } from "../core/held.ts";
import type { Host, Job } from "../core/job.ts";
import { activeRelay } from "../relay/state.ts";

export async function openSuccessor(host: Host, job: Job, ctx: ExtensionCommandContext, brief: Brief): Promise<void> {
	const relay = activeRelay(ctx);
	const start = job.request.start || !ctx.hasUI;
	// Input is held until the last moment, so the list is read as late as possible.
	const messages = () => [...brief.unanswered, ...job.held];
	const { cancelled } = await ctx.newSession({
		parentSession: ctx.sessionManager.getSessionFile(),
		async setup(manager) {
			const { version, id, goal, facts, setup, card } = brief;
			const arrival: Arrival = { version, id, goal, facts, setup, card, ...composeDraft(brief, messages()) };
			manager.appendSessionInfo(successorName(brief));
			manager.appendCustomMessageEntry(RECORD_MESSAGE, brief.record, true, arrival);
			if (relay) manager.appendCustomEntry("handoff-relay", { ...relay, step: relay.step + 1 });
		},
		async withSession(next) {
			host.state = { phase: "idle" };
			const { draft } = composeDraft(brief, messages());
			const images = messages().flatMap((message) => message.images);
			if (images.length > 0) void next.sendMessage(imageMessage(images));
			for (const command of job.missed) tell(next, `Not run, as the session was switching: ${command}`, "warning");
			if (!start) return placeDraft(next, draft);
			const run = next.sendUserMessage(draft, { deliverAs: "steer" }).catch((error) => {
				tell(next, `The draft was not sent: ${messageOf(error)}`, "error");
				placeDraft(next, draft);
			});
			// `pi -p` exits unless every hop is awaited. Elsewhere that would keep every earlier session in memory.
			if (!next.hasUI) await run;
		},
	});
	if (cancelled) throw new Error("another extension cancelled the switch");
}

export function placeDraft(ctx: ExtensionContext, draft: string): void {
	ctx.ui.setEditorText(paragraphs(draft, ctx.ui.getEditorText()));
	tell(ctx, "The draft is in the editor. Review it, then press Enter to start.");
}

/** Runs in the successor. Setting the model resets the thinking level, so it comes first. */
export async function applySetup(pi: ExtensionAPI, ctx: ExtensionContext, setup: Arrival["setup"]): Promise<void> {
	for (const [at, name] of setup.models.entries()) {
		try {
			await pi.setModel(resolveModel(ctx, name).model);
			break;
		} catch (error) {
			tell(ctx, `${messageOf(error)} Using ${setup.models[at + 1] ?? "the default model"}.`, "warning");
		}
	}
	pi.setThinkingLevel(setup.level as ModelThinkingLevel);
	pi.setActiveTools(setup.tools);
}
