/** What has to be watched from pi's start for other extensions' sake. The rest loads with a handoff. */
import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { loadNow } from "../../shared/lazy.ts";
import { tell } from "../../shared/tell.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { oneLine } from "../../shared/text/text.ts";
import type { Handoffs } from "../core/handoffs.ts";
import type { Participant, Phase } from "../core/request.ts";
import { watchBackground } from "./background.ts";
import { passOnSideTasks, watchSideTasks } from "./side-tasks.ts";

const POLL_MS = 100;
const COMMAND_TOKENS = 10;

export function registerNeighbours(
	pi: ExtensionAPI,
	handoffs: Handoffs,
	isInRelay: (ctx: ExtensionContext) => boolean,
): void {
	const watched = { toolsAtStart: [] as string[], beforeNotes: 0 };
	let lastPhase: Phase | undefined;
	let carry: typeof import("./carry.ts") | undefined;
	pi.on("session_start", () => {
		watched.toolsAtStart = pi.getActiveTools();
	});
	watchBackground(pi);
	watchSideTasks(pi, handoffs);

	handoffs.join(waitForUserShell(pi));
	handoffs.join({
		async prepare(preparation) {
			carry = await loadNow(() => import("./carry.ts"));
			const { prepareNeighbours } = await loadNow(() => import("./prepare.ts"));
			preparation.signal.throwIfAborted();
			return prepareNeighbours(pi, preparation, isInRelay(preparation.ctx));
		},
		onProgress({ phase }, ctx) {
			if (phase === "writing" && lastPhase !== phase) watched.beforeNotes = ctx.sessionManager.getEntries().length;
			lastPhase = phase;
		},
		beforeDelivery: (plan, ctx) => carry?.carryState(pi, ctx, plan, watched),
	});
	// This follows the holds, which settle the destination.
	handoffs.join(passOnSideTasks());
}

/** A switch kills a `!command` that is still running, and its output is lost. So a typed handoff waits for it. */
function waitForUserShell(pi: ExtensionAPI): Participant {
	let last: { command: string; firstEntry: number } | undefined;
	let wasWaitedFor = false;
	pi.on("user_bash", ({ command }, ctx) => {
		wasWaitedFor = false;
		last = { command, firstEntry: ctx.sessionManager.getEntries().length };
	});

	/** pi has no event for a command's end, but logs the command then. */
	function running({ sessionManager }: ExtensionContext): string | undefined {
		const since = last ? sessionManager.getEntries().slice(last.firstEntry) : [];
		if (since.some((entry) => entry.type === "message" && entry.message.role === "bashExecution")) last = undefined;
		return last && `!${oneLine(maskAndStripEscapes(last.command), COMMAND_TOKENS)}`;
	}

	return {
		async prepare({ ctx, plan, signal, waitFor }) {
			const command = plan.timing === "after the run" && plan.destination.audience === "successor" && running(ctx);
			if (!command || wasWaitedFor) return [];
			waitFor(`${command} to end`);
			tell(ctx, `The handoff will start when ${command} ends. To go ahead without it, cancel and hand off again.`);
			// A command that could not be started is never logged.
			wasWaitedFor = true;
			while (running(ctx)) await sleep(POLL_MS, undefined, { signal });
			return [];
		},
		// Nobody may be there to end it, so the other kinds of handoff go ahead.
		beforeDelivery({ destination }, ctx) {
			const command = destination.audience === "successor" && running(ctx);
			if (command) tell(ctx, `The handoff stops ${command}, if that is still running.`, "warning");
			return undefined;
		},
	};
}
