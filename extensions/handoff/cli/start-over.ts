/** A second `/handoff` while a draft waits: the command runs again in the parent, with what happened here since. */

import { existsSync } from "node:fs";
import { contentText } from "@earendil-works/pi-ai";
import {
	convertToLlm,
	type ExtensionAPI,
	type ExtensionCommandContext,
	type SessionEntry,
	SessionManager,
} from "@earendil-works/pi-coding-agent";
import { nameOf } from "../../shared/model/models.ts";
import { parentFile } from "../../shared/session/link.ts";
import { type Arrival, dataOf, IMAGES_MESSAGE, RECORD_MESSAGE } from "../../shared/session/stored.ts";
import { type CustomMessage, goalIn } from "../brief/draft.ts";
import { commandName } from "../core/run.ts";
import { stateToCarry } from "../neighbours/carry.ts";
import { formatArguments } from "./flags.ts";
import { goTo } from "./navigation.ts";
import { openElsewhere } from "./open-sessions.ts";

/** Resolves to false, with nothing done, where the parent cannot or must not take over. */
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
