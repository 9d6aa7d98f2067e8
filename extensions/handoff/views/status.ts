/** `/handoff --status`, and the same for the model. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { parentFile } from "../../shared/session/link.ts";
import { describeValue, readSettings, SETTING_NAMES } from "../../shared/settings.ts";
import { shortNumber } from "../../shared/text/text.ts";
import type { Phase } from "../core/request.ts";
import { drawChain } from "./chain.ts";

/** The relay's steps and spending against its limits, if one is on. */
export type RelayLine = (ctx: ExtensionContext) => string | undefined;

const AT_COMPACTION = {
	ask: "the user is offered a handoff",
	handoff: "a handoff starts by itself",
	compact: "pi compacts",
};

function usageLine(ctx: ExtensionContext): string {
	const usage = ctx.getContextUsage();
	if (usage?.tokens == null) return "Context: not known until the next reply";
	const { tokens, contextWindow, percent } = usage;
	return `Context: ${shortNumber(tokens)} of ${shortNumber(contextWindow)} tokens (${Math.round(percent ?? 0)}%)`;
}

export function statusForUser(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	phase: Phase | undefined,
	relayLine: RelayLine,
): string {
	const settings = readSettings(pi);
	const relay = relayLine(ctx);
	const parent = parentFile(ctx.sessionManager);
	const lines = [
		usageLine(ctx),
		phase && `Handoff in progress: ${phase}`,
		relay && `Relay: ${relay}`,
		...drawChain(ctx),
		parent && `Parent: ${parent}`,
		`Settings: ${SETTING_NAMES.map((name) => `${name} ${describeValue(name, settings[name])}`).join(", ")}`,
	];
	return lines.filter(Boolean).join("\n");
}

export function statusForModel(pi: ExtensionAPI, ctx: ExtensionContext, relayLine: RelayLine): string {
	const { warnPercent, autoPercent, onCompaction } = readSettings(pi);
	const relay = relayLine(ctx);
	const isUnasked = onCompaction === "ask" && (relay !== undefined || !ctx.hasUI);
	const unasked = relay ? AT_COMPACTION.handoff : AT_COMPACTION.compact;
	return [
		usageLine(ctx),
		`The user sees a hint to hand off from ${warnPercent}%.`,
		autoPercent === undefined ? "No earlier threshold is set." : `A handoff starts by itself from ${autoPercent}%.`,
		`When the context is nearly full, ${isUnasked ? unasked : AT_COMPACTION[onCompaction]}.`,
		relay ? `Relay: ${relay}.` : "No relay is on.",
	].join("\n");
}
