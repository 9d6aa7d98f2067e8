/** The owner of a draft that waits: the session gets its model and tools, and only a person may start it. */

import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { loadNow } from "../../shared/lazy.ts";
import { nameOf } from "../../shared/model/models.ts";
import { type Arrival, allOf, isDraft } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import { messageOf, paragraphs } from "../../shared/text/text.ts";
import { extensionInput } from "../brief/draft.ts";
import { freshUnsentBrief, nameOfSuccessor, waitingArrival } from "../brief/journal.ts";
import type { Handoffs } from "../core/handoffs.ts";
import { abortRun, isInEditor, runEmpty } from "../core/run.ts";
import type { Gates } from "../inbox/inbox.ts";
import { saveInParent } from "../inbox/log.ts";
import { isOwnTurnUnderWay } from "../notes/turns.ts";
import { isModelOnCommandLine, switchModel } from "../support/session-model.ts";

const KEPT = "Another extension sent a message. The agent will read it together with the draft.";
/** More wakings than this, each right after the last, are an extension's loop. */
const LOOP = { wakings: 3, gapMs: 250 };
const PAUSE = { ms: 1500, pollMs: 20 };
const REVIEW_KEY = "alt+r";
const WIDGET = "handoff-draft";
const HINT = "The draft is in the editor. Review it, then press Enter to start.";
const HINT_WITH_KEY = `The draft is in the editor. Enter starts; ${REVIEW_KEY} shows the whole brief.`;
const CLEARED = "The draft was cleared. /handoff --resume brings it back.";
/** Returns what decides on input while a draft waits. */
export function watchWaitingDraft(pi: ExtensionAPI, handoffs: Handoffs): Gates["admit"] {
	let reason: SessionStartEvent["reason"] = "startup";
	/** Why the session is not on the model that its brief was meant for, until the user has chosen or insisted. */
	let modelProblem: string | undefined;

	pi.on("session_start", (event, ctx) => {
		reason = event.reason;
		const brief = freshUnsentBrief(ctx);
		// Whoever comes straight from that draft knows.
		const links = allOf("handoff-link", ctx.sessionManager.getBranch());
		if (!brief || links.some(({ path }) => path === event.previousSessionFile)) return;
		tell(ctx, `The handoff to "${nameOfSuccessor(brief)}" was never sent. /handoff --resume reopens it.`, "warning");
	});
	pi.registerShortcut(REVIEW_KEY, {
		description: "Review the brief of a handoff",
		handler: async (ctx) => (await loadNow(() => import("./review-screen.ts"))).review(pi, ctx),
	});

	// This follows every extension's `session_start`, in which they register providers and turn their modes on.
	pi.on("resources_discover", async (_event, ctx) => {
		const arrival = waitingArrival(ctx);
		if (!arrival || reason === "reload" || reason === "fork") return;
		if (!handoffs.job) placeDraft(ctx, arrival.draft);
		if (arrival.isHere) return;
		const isChosenByFlag = reason === "startup" && isModelOnCommandLine();
		if (!isChosenByFlag) modelProblem = await setModel(pi, ctx, arrival.setup);
		if (modelProblem) tell(ctx, modelProblem, "warning");
		setTools(pi, arrival.setup);
	});
	pi.on("model_select", () => {
		modelProblem = undefined;
	});

	pi.on("message_end", ({ message }, ctx) => {
		const arrival = message.role === "user" && waitingArrival(ctx);
		if (arrival) saveInParent(ctx, "handoff-sent", { id: arrival.id });
	});
	handoffs.join({
		// The notes stand only in the draft, so a side session would not learn of them.
		async prepare({ ctx, plan }) {
			const text = plan.destination.audience === "side" && waitingArrival(ctx)?.notes;
			return text ? [{ title: "An agent's notes for the main work", text }] : [];
		},
	});
	stopWakingRuns(pi);

	return async (message, ctx) => {
		const arrival = waitingArrival(ctx);
		if (!arrival) return undefined;
		const { text, images } = message;
		if (!message.byUser) {
			pi.sendMessage(extensionInput(message), { triggerTurn: false });
			tell(ctx, KEPT);
			return { action: "handled" };
		}
		// The provider may have been registered by now.
		if (modelProblem && (await setModel(pi, ctx, arrival.setup))) {
			modelProblem = undefined;
			refuseOtherModel(ctx, arrival, text);
			return { action: "handled" };
		}
		clearDraftHint(ctx);
		// Only the terminal is sure to have shown the draft.
		if (ctx.mode === "tui" || isDraft(text) || (arrival.notes && text.includes(arrival.notes))) return undefined;
		// pi expands a template or a skill only at the start.
		const parts = text.startsWith("/") ? [text, arrival.draft] : [arrival.draft, text];
		return { action: "transform", text: paragraphs(...parts), images };
	};
}

/** pi writes a session's file at its first message. What is added beside a waiting draft needs one before that. */
export async function ensureSessionFile(pi: ExtensionAPI, ctx: ExtensionContext): Promise<void> {
	const file = ctx.sessionManager.getSessionFile();
	if (file && !existsSync(file) && ctx.isIdle() && waitingArrival(ctx)) await runEmpty(pi);
}

/** Returns the problem, if none of the brief's models can be had. */
async function setModel(pi: ExtensionAPI, ctx: ExtensionContext, setup: Arrival["setup"]): Promise<string | undefined> {
	let problem: string | undefined;
	for (const name of setup.models) {
		try {
			await switchModel(pi, ctx, name, setup.level);
			if (problem) tell(ctx, `${problem} Using ${name}.`, "warning");
			return undefined;
		} catch (error) {
			problem = messageOf(error);
		}
	}
	return problem;
}

function refuseOtherModel(ctx: ExtensionContext, { setup }: Arrival, text: string): void {
	const cause = `The draft was not sent, because ${setup.models[0]} is not available.`;
	if (ctx.hasUI) {
		ctx.ui.setEditorText(paragraphs(text, ctx.ui.getEditorText()));
		const other = ctx.model ? `, or press Enter to send it to ${nameOf(ctx.model)}` : "";
		tell(ctx, `${cause} Choose a model with /model${other}.`, "warning");
	} else {
		tell(ctx, `${cause} /handoff --resume --model MODEL in its parent sends it elsewhere.`, "error");
		process.exitCode = 1;
	}
}

/** pi ignores names that are not registered yet, such as an MCP server's, so each is set when it appears. */
function setTools(pi: ExtensionAPI, { tools, toolsOff }: Arrival["setup"]): void {
	const off = toolsOff ?? pi.getActiveTools().filter((name) => !tools.includes(name));
	const unset = new Set([...tools, ...off]);
	const hooks = [pi.on("before_agent_start", apply), pi.on("turn_start", apply)];
	function apply(): void {
		const appeared = pi.getAllTools().flatMap(({ name }) => (unset.delete(name) ? name : []));
		if (unset.size === 0) for (const stop of hooks) stop();
		if (appeared.length === 0) return;
		const untouched = pi.getActiveTools().filter((name) => !appeared.includes(name));
		pi.setActiveTools([...untouched, ...tools.filter((name) => appeared.includes(name))]);
	}
	apply();
}

export function placeDraft(ctx: ExtensionContext, draft: string): void {
	if (!ctx.hasUI) return;
	if (isInEditor(ctx)) return void tell(ctx, paragraphs(draft, "This draft goes with your next message."));
	ctx.ui.setEditorText(paragraphs(draft, ctx.ui.getEditorText()));
	if (ctx.mode !== "tui") return void tell(ctx, HINT);
	// In the terminal, pi's own "Resumed session" would replace a notice.
	const { ui } = ctx;
	let wasCleared = false;
	function hint(): string {
		const text = ui.getEditorText();
		// What is typed into the emptied editor is not the draft, and Enter would send it without the notes.
		wasCleared = !isDraft(text) && (wasCleared || !text.trim());
		return wasCleared ? CLEARED : HINT_WITH_KEY;
	}
	ui.setWidget(
		WIDGET,
		(_tui, theme) => ({
			render: (width) => new Text(theme.fg("accent", hint()), 1, 0).render(width),
			invalidate() {},
		}),
		{ placement: "belowEditor" },
	);
}

function clearDraftHint(ctx: ExtensionContext): void {
	if (ctx.mode === "tui") ctx.ui.setWidget(WIDGET, undefined);
}

/** While a draft waits, a message that wakes the agent cannot be refused. Its run is stopped before any request. */
function stopWakingRuns(pi: ExtensionAPI): void {
	let inARow = 0;
	let stoppedAt = 0;

	// A loop would spin, and the draft would be sent into a run that is being stopped. Here it joins the run instead.
	pi.on("before_agent_start", async ({ messageType }, ctx) => {
		if (messageType === "user" || Date.now() - stoppedAt > LOOP.gapMs) inARow = 0;
		if (inARow < LOOP.wakings || isOwnTurnUnderWay(pi)) return;
		for (let ms = 0; ms < PAUSE.ms && !ctx.hasPendingMessages(); ms += PAUSE.pollMs) await sleep(PAUSE.pollMs);
	});

	// By now the message is logged.
	pi.on("context_with_system", (_event, ctx) => {
		if (isOwnTurnUnderWay(pi) || ctx.signal?.aborted || !waitingArrival(ctx)) return;
		abortRun(pi, ctx);
		stoppedAt = Date.now();
		if (inARow++ === 0) tell(ctx, KEPT);
	});
}
