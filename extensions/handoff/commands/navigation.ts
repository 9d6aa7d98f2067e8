/** `/handoff --back` and `--next`. */
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { stampOf } from "../../shared/session-file.ts";
import { allOf } from "../../shared/stored.ts";
import { tell } from "../../shared/tell.ts";
import { successorName } from "../brief/draft.ts";
import { successors, unsentBrief } from "../brief/journal.ts";

export async function goBack(ctx: ExtensionCommandContext): Promise<void> {
	const parent = ctx.sessionManager.getHeader()?.parentSession;
	if (!parent) throw new Error("This session has no saved parent.");
	// pi would open a missing file as an empty session.
	await stampOf(parent);
	await go(ctx, parent);
}

export async function goNext(ctx: ExtensionCommandContext): Promise<void> {
	const entries = ctx.sessionManager.getEntries();
	const names = new Map(allOf("handoff-brief", entries).map((brief) => [brief.id, successorName(brief)]));
	const paths = new Map(successors(entries).map(({ id, path }, at) => [`${at + 1}. ${names.get(id)}`, path]));
	const labels = [...paths.keys()].reverse();
	if (labels.length === 0) {
		throw new Error(
			`This session has no successor.${unsentBrief(entries) ? " /handoff --resume reopens its unsent handoff." : ""}`,
		);
	}
	const label = labels.length > 1 && ctx.hasUI ? await ctx.ui.select("Go to which successor?", labels) : labels[0];
	const path = paths.get(label ?? "");
	if (path) await go(ctx, path);
}

async function go(ctx: ExtensionCommandContext, path: string): Promise<void> {
	const { cancelled } = await ctx.switchSession(path);
	if (cancelled) tell(ctx, "The switch was cancelled.", "warning");
}
