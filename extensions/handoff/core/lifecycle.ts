/** The session events that concern a handoff in progress, and what is recovered when a session opens. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { hideStaleTriggers } from "../../shared/own-turn.ts";
import { reportBadSettings } from "../../shared/settings.ts";
import { arrivalOf } from "../../shared/stored.ts";
import { tell } from "../../shared/tell.ts";
import { recoverThinking } from "../../shared/thinking.ts";
import { successorName } from "../brief/draft.ts";
import { freshUnsentBrief, heldFor, interruptedIds, save } from "../brief/journal.ts";
import { applySetup } from "../destinations/new-session.ts";
import { showJob } from "../views/progress.ts";
import { endHandoff } from "./early-end.ts";
import { hold, holdAgain, returnToEditor } from "./held.ts";
import { beginCrossing, type Host, type Job } from "./job.ts";
import { Cancelled } from "./run.ts";

export function registerLifecycle(host: Host): void {
	const { pi } = host;
	let ownSwitch: Job | undefined;

	pi.on("session_start", async ({ reason }, ctx) => {
		reportBadSettings(pi, ctx);
		recoverThinking(pi, ctx.sessionManager.getBranch());
		const arrival = reason === "new" && arrivalOf(ctx.sessionManager.getBranch());
		if (arrival) await applySetup(pi, ctx, arrival.setup);
		else recover(host, ctx, reason === "fork");
	});

	// pi still calls this handler between the parent's shutdown and the successor's start, with a stale context.
	pi.on("input", ({ text, images = [], source }, ctx) => {
		const byUser = source !== "extension";
		if (byUser) [host.unattended, host.returned] = [0, []];
		const { phase, job } = host.state;
		if (!job || phase === "waiting") return undefined;
		hold(host, job, ctx, { text, images, byUser });
		return { action: "handled" };
	});

	hideStaleTriggers(pi);

	/** Going elsewhere cancels a handoff, unless its own switch is under way: two at once would corrupt both. */
	function beforeLeaving(_event: unknown, ctx: ExtensionContext): { cancel: true } | undefined {
		const { phase, job } = host.state;
		if (phase === "crossing" || (job && job === ownSwitch)) return { cancel: true };
		if (phase === "switching") ownSwitch = job;
		else endHandoff(host, ctx, new Cancelled(), true);
		return undefined;
	}
	pi.on("session_before_switch", beforeLeaving);
	pi.on("session_before_fork", beforeLeaving);
	pi.on("session_before_tree", beforeLeaving);

	pi.on("session_shutdown", ({ reason, targetSessionFile: path }, ctx) => {
		const { phase, job } = host.state;
		if (phase === "switching" && reason === "new") {
			if (path) save(pi, "handoff-link", { id: job.id, path });
			beginCrossing(host, job);
			return showJob(ctx, { phase: "idle" });
		}
		endHandoff(host, ctx, new Cancelled(), true);
		if (reason === "quit") holdAgain(host);
		host.state = { phase: "closed" };
	});
}

function recover(host: Host, ctx: ExtensionContext, isFork: boolean): void {
	const entries = ctx.sessionManager.getEntries();
	for (const id of ctx.hasUI ? interruptedIds(entries) : []) {
		// A fork copies held input, but not the later entry which says that it was returned.
		if (isFork) save(host.pi, "handoff-returned", { id });
		else {
			returnToEditor(host, ctx, id, heldFor(id, entries));
			tell(ctx, "A handoff was interrupted. What you typed during it is back in the editor.", "warning");
		}
	}
	const brief = freshUnsentBrief(ctx.sessionManager.getBranch());
	if (brief) {
		tell(ctx, `The handoff to "${successorName(brief)}" was never sent. /handoff --resume reopens it.`, "warning");
	}
}
