/** Going to a related session, and taking a command along. */

import { existsSync } from "node:fs";
import { contentText } from "@earendil-works/pi-ai";
import {
	convertToLlm,
	type ExtensionAPI,
	type ExtensionCommandContext,
	type ExtensionContext,
	type SessionEntry,
	SessionManager,
} from "@earendil-works/pi-coding-agent";
import { nameOf } from "../../shared/model/models.ts";
import { Cancelled } from "../../shared/model/reply.ts";
import { checkFile } from "../../shared/session/file.ts";
import { parentFile } from "../../shared/session/link.ts";
import { type Arrival, dataOf, IMAGES_MESSAGE, RECORD_MESSAGE } from "../../shared/session/stored.ts";
import { messageOf } from "../../shared/text/text.ts";
import { type CustomMessage, goalIn } from "../brief/draft.ts";
import type { Request } from "../core/request.ts";
import { commandName } from "../core/run.ts";
import { stateToCarry } from "../neighbours/carry.ts";
import { openElsewhere } from "../support/other-pis.ts";
import { processSlot } from "../support/process-slot.ts";
import { switchModel } from "../support/session-model.ts";
import { formatArguments } from "./flags.ts";

/** A command that the user typed in one session and that belongs in another. */
interface ForwardedCommand extends Pick<Request, "earlier"> {
	command: string;
	/** These are logged there first. */
	messages?: CustomMessage[];
	/** The tools to have on there. */
	tools?: string[];
}

const inTransit = processSlot<ForwardedCommand>("forwarded");

/** For a command that is starting: what came with it, if it came from another session. */
export const takeForwarded = inTransit.take;

export async function goTo(ctx: ExtensionCommandContext, path: string, forwarded?: ForwardedCommand): Promise<void> {
	// pi would open a missing file as an empty session.
	checkFile(path);
	const other = openElsewhere(path);
	if (other) throw new Error(`That session is open in another pi (process ${other}). Go on there, or close it first.`);
	if (
		!ctx.isIdle() &&
		ctx.hasUI &&
		!(await ctx.ui.confirm("Leave this session?", "That stops the run which is going."))
	) {
		throw new Cancelled("Staying here.");
	}
	const { cancelled } = await ctx.switchSession(path, {
		async withSession(next) {
			if (!forwarded) return;
			for (const message of forwarded.messages ?? []) await next.sendMessage(message);
			inTransit.put(forwarded);
			await next.sendUserMessage(forwarded.command, { expandPromptTemplates: true });
		},
	});
	if (cancelled) throw new Error("Another extension cancelled the switch.");
}

/**
 * pi opens a session on the default model if the session's own is gone, or is registered late. The command would then send
 * the conversation there before the user has seen that, so this goes back to the session's model or throws.
 */
export async function restoreModel(pi: ExtensionAPI, ctx: ExtensionContext): Promise<void> {
	const { model: latest, thinkingLevel } = ctx.sessionManager.buildSessionProjection();
	// A virtual model is named only where it was chosen. Replies name the model that it picked.
	const chosen = ctx.sessionManager.getBranch().findLast((entry) => entry.type === "model_change");
	const own = [latest, chosen].flatMap((each) => (each ? `${each.provider}/${each.modelId}` : []));
	if (!own[0] || (ctx.model && own.includes(nameOf(ctx.model)))) return;
	await switchModel(pi, ctx, own[0], thinkingLevel).catch((error) => {
		throw new Error(`${messageOf(error)}\nThis session ran on it. Choose one with /model, and give the command again.`);
	});
}

/**
 * A second `/handoff` while a draft waits: the command runs again in the parent, with what happened here since.
 * Resolves to false, with nothing done, where the parent cannot or must not take over.
 */
export async function startOver(
	pi: ExtensionAPI,
	ctx: ExtensionCommandContext,
	arrival: Arrival,
	flags: Parameters<typeof formatArguments>[0],
	goal: string,
): Promise<boolean> {
	const parent = parentFile(ctx.sessionManager);
	// A side session's parent has gone on with other work.
	if (!parent || arrival.isSide || !existsSync(parent) || openElsewhere(parent) || !ctx.model) return false;

	const branch = ctx.sessionManager.getBranch();
	const since = branch.slice(
		branch.findLastIndex((entry) => dataOf(RECORD_MESSAGE, entry)) + 1 + (arrival.copies ?? 0),
	);
	const messages = since.flatMap(messagesForParent);
	const state = stateToCarry(pi, ctx.sessionManager).filter(
		(entry) => since.includes(entry) && (arrival.cwd || !arrival.leftBehind?.includes(entry.customType)),
	);
	const isParentsProvider = arrival.setup.models.at(-1)?.startsWith(`${ctx.model.provider}/`);
	// The parent's model would read the messages, and the state belongs to this folder.
	if ((messages.length > 0 && !isParentsProvider) || (state.length > 0 && arrival.cwd)) return false;

	// Extensions read their state as a session opens, so it has to be in the file by then.
	const manager = state.length > 0 ? SessionManager.open(parent) : undefined;
	for (const { customType, data } of state) manager?.appendCustomEntry(customType, data);
	const tools = pi.getActiveTools();
	const areToolsChanged = state.length > 0 || arrival.setup.tools.some((name) => !tools.includes(name));
	const model = flags.pick ? undefined : `${nameOf(ctx.model)}:${pi.getThinkingLevel()}`;
	await goTo(ctx, parent, {
		command: `/${commandName(pi)} ${formatArguments({ model, ...flags }, goal)}`,
		earlier: goalIn(arrival),
		messages,
		tools: areToolsChanged ? tools : undefined,
	});
	return true;
}

/** Another extension's message, an import or a `!command`. The parent has the images already. */
function messagesForParent(entry: SessionEntry): CustomMessage[] {
	if (entry.type === "custom_message") return entry.customType === IMAGES_MESSAGE ? [] : [entry];
	if (entry.type !== "message" || entry.message.role !== "bashExecution") return [];
	return convertToLlm([entry.message]).map(({ content }) => ({
		customType: "handoff-user-shell",
		content: contentText(content),
		display: true,
	}));
}
