/** The session events that concern a handoff in progress, and what is recovered when a session opens. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Cancelled } from "../../shared/model/reply.ts";
import { allOf, save } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import { freshUnsentBrief } from "../brief/journal.ts";
import { nameOfSuccessor } from "../brief/name.ts";
import type { Inbox } from "../inbox/inbox.ts";
import { recoverThinking } from "../support/session-model.ts";
import type { Handoffs } from "./handoffs.ts";
import type { Job } from "./job.ts";
import { onRetryCancelled } from "./run.ts";

export function registerLifecycle(pi: ExtensionAPI, handoffs: Handoffs, inbox: Inbox): void {
	/** The job whose own switch has been let through. */
	let switching: Job | undefined;

	pi.on("session_start", ({ reason, previousSessionFile }, ctx) => {
		const branch = ctx.sessionManager.getBranch();
		recoverThinking(pi, branch);
		inbox.recover(ctx, reason === "fork");
		const brief = freshUnsentBrief(ctx);
		// Whoever comes straight from that draft knows.
		if (brief && !allOf("handoff-link", branch).some(({ path }) => path === previousSessionFile)) {
			tell(ctx, `The handoff to "${nameOfSuccessor(brief)}" was never sent. /handoff --resume reopens it.`, "warning");
		}
	});

	// The log would not show this stop, and the request would pass for one that is still open.
	onRetryCancelled(pi, (ctx) => {
		save(pi, "handoff-stopped", {});
		if (handoffs.phase === "waiting") handoffs.endEarly(ctx, new Cancelled());
	});

	/** Going elsewhere cancels a handoff, unless its own switch is under way: two at once would corrupt both. */
	function beforeLeaving(_event: unknown, ctx: ExtensionContext): { cancel: true } | undefined {
		const { job } = handoffs;
		const isDelivering = job?.phase === "switching" && (job === switching || job.plan.destination.audience === "here");
		if (job?.phase === "crossing" || isDelivering) return { cancel: true };
		if (job?.phase === "switching") switching = job;
		else handoffs.endEarly(ctx, new Cancelled(), true);
		return undefined;
	}
	pi.on("session_before_switch", beforeLeaving);
	pi.on("session_before_fork", beforeLeaving);
	pi.on("session_before_tree", beforeLeaving);

	pi.on("session_shutdown", ({ reason }, ctx) => {
		handoffs.close(ctx, handoffs.phase === "switching" && (reason === "new" || reason === "resume"));
		inbox.close(reason === "quit", handoffs.job?.plan.id);
	});
}
