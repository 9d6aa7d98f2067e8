/** Going to a related session. */
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { Cancelled } from "../../shared/reply.ts";
import { stampOf } from "../../shared/session-file.ts";
import { describeSuccessor, type SuccessorEntry, successorsOf } from "../brief/successors.ts";

type Message = Parameters<ExtensionAPI["sendMessage"]>[0];

/** Nothing if the user closes the list. */
export async function chooseSuccessor(ctx: ExtensionCommandContext): Promise<SuccessorEntry | undefined> {
	const all = successorsOf(ctx.sessionManager.getEntries());
	if (all.length === 0) throw new Error("This session has no successor.");
	if (all.length === 1 || !ctx.hasUI) return all.at(-1);
	const labels = all.map((successor, at) => `${at + 1}. ${describeSuccessor(successor)}`);
	return all[labels.indexOf((await ctx.ui.select("Go to which successor?", labels.toReversed())) ?? "")];
}

export function parentOf(ctx: ExtensionCommandContext): string {
	const parent = ctx.sessionManager.getHeader()?.parentSession;
	if (!parent) throw new Error("This session has no saved parent.");
	return parent;
}

/** Switches to a session. `command` is one that the user typed here and that belongs there; `messages` go before it. */
export async function goTo(
	ctx: ExtensionCommandContext,
	path: string,
	command?: string,
	messages: Message[] = [],
): Promise<void> {
	// pi would open a missing file as an empty session.
	await stampOf(path);
	if (
		!ctx.isIdle() &&
		ctx.hasUI &&
		!(await ctx.ui.confirm("Leave this session?", "That stops the run which is going."))
	) {
		throw new Cancelled("Staying here.");
	}
	const { cancelled } = await ctx.switchSession(path, {
		async withSession(next) {
			for (const message of messages) await next.sendMessage(message);
			if (command) await next.sendUserMessage(command, { expandPromptTemplates: true });
		},
	});
	if (cancelled) throw new Error("Another extension cancelled the switch.");
}
