/** A handoff that is cancelled or fails: the user is told why, and held input is given back. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { tell } from "../../shared/tell.ts";
import { messageOf } from "../../shared/text.ts";
import { LimitReached } from "../relay/limits.ts";
import { showJob } from "../views/progress.ts";
import { resend, returnToEditor } from "./held.ts";
import type { Host } from "./job.ts";
import { Cancelled } from "./run.ts";

/** Does all its work at once, while the context is still valid. `leaving` means that the session is going away. */
export function endHandoff(host: Host, ctx: ExtensionContext, cause: unknown, leaving = false): void {
	const { phase, job } = host.state;
	if (!job) return;
	host.state = { phase: "idle" };
	job.ended.abort(new Cancelled());
	if (phase === "crossing") return void console.error(`Handoff failed: ${messageOf(cause)}`);
	showJob(ctx, host.state);

	const isSaved = phase === "switching" || job.request.resume !== undefined;
	const advice = isSaved ? "/handoff --resume opens the saved brief." : "/handoff --writer none needs no model.";
	if (cause instanceof Cancelled) tell(ctx, `Handoff cancelled.${isSaved ? ` ${advice}` : ""}`);
	else if (!(cause instanceof LimitReached)) tell(ctx, `Handoff failed: ${messageOf(cause)}\n${advice}`, "error");

	if (isSaved || job.held.length === 0) return;
	const goesOn = !ctx.isIdle() && job.run !== "stopped" && (job.request.inFlight || phase === "waiting");
	if (goesOn && !leaving) resend(host.pi, job);
	else returnToEditor(host, ctx, job.id, job.held);
}
