/** The session events that concern a handoff in progress, and what is recovered when a session opens. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { reportBadSettings } from "../shared/settings.ts";
import { allOf, RECORD_MESSAGE, TRIGGER_MESSAGE } from "../shared/stored.ts";
import { tell } from "../shared/tell.ts";
import { successorName } from "./draft.ts";
import { hold, returnToEditor } from "./held.ts";
import { heldFor, interruptedIds, save, unsentBrief } from "./journal.ts";
import { endHandoff } from "./perform.ts";
import { Cancelled } from "./run.ts";
import { beginCrossing, type Host, type Job } from "./state.ts";
import { applySetup } from "./successor.ts";
import { showJob } from "./views/progress.ts";

export function registerLifecycle(host: Host): void {
	const { pi } = host;
	let ownSwitch: Job | undefined;

	pi.on("session_start", async ({ reason }, ctx) => {
		reportBadSettings(pi, ctx);
		const arrival = reason === "new" && allOf(RECORD_MESSAGE, ctx.sessionManager.getBranch()).at(-1);
		if (arrival) await applySetup(pi, ctx, arrival.setup);
		else recover(host, ctx);
	});

	// pi still calls this handler between the parent's shutdown and the successor's start, with a stale context.
	pi.on("input", ({ text, images = [], source }, ctx) => {
		const byUser = source !== "extension";
		if (byUser) host.unattended = 0;
		const { phase, job } = host.state;
		if (!job || phase === "waiting") return undefined;
		hold(host, job, ctx, { text, images, byUser });
		return { action: "handled" };
	});

	// A crash or an abort can leave a trigger in the log without the entry that withdraws it.
	pi.on("context_with_system", ({ messages }) => ({
		messages: messages.filter((message) => message.role !== "custom" || message.customType !== TRIGGER_MESSAGE),
	}));

	/** Going elsewhere cancels a handoff, unless its own switch is under way: two at once would corrupt both. */
	function beforeLeaving(_event: unknown, ctx: ExtensionContext): { cancel: true } | undefined {
		const { phase, job } = host.state;
		if (phase === "switching" || phase === "crossing") {
			if (ownSwitch === job) return { cancel: true };
			ownSwitch = job;
		} else endHandoff(host, ctx, new Cancelled(), true);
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
		// On quit there is no editor to return held input to. It stays in the log for the next start.
		if (reason === "quit") job?.held.splice(0);
		endHandoff(host, ctx, new Cancelled(), true);
		host.state = { phase: "closed" };
	});
}

function recover({ pi }: Host, ctx: ExtensionContext): void {
	const entries = ctx.sessionManager.getBranch();
	for (const id of ctx.hasUI ? interruptedIds(entries) : []) {
		returnToEditor(pi, ctx, id, heldFor(id, entries));
		tell(ctx, "A handoff was interrupted. What you typed during it is back in the editor.", "warning");
	}
	const sinceLastMessage = entries.slice(entries.findLastIndex((entry) => entry.type === "message") + 1);
	const brief = unsentBrief(sinceLastMessage);
	if (brief)
		tell(ctx, `The handoff to "${successorName(brief)}" was never sent. /handoff --resume reopens it.`, "warning");
}
