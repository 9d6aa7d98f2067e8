/**
 * Tools that a mode turned off stay off in a successor. If the mode lived only in memory, nothing there would turn them
 * on again, and pi has no command for it. So the card names them, and `/handoff --tools` does it.
 */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { allOf, RECORD_MESSAGE } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";

const OWN_TOOLS = ["handoff", "session_query"];
const PI_DEFAULT_TOOLS = ["read", "bash", "edit", "write"];

/** The tools that would be on without any mode. */
export function usualTools(pi: ExtensionAPI, ctx: ExtensionContext, atStart: string[]): string[] {
	// A mode that is loaded before this extension has turned its tools off by `session_start`.
	const defaults = pi.getSettings().defaultTools ? [] : PI_DEFAULT_TOOLS;
	return [...atStart, ...defaults, ...OWN_TOOLS, ...offOnArrival(ctx)];
}

export function turnToolsOn(pi: ExtensionAPI, ctx: ExtensionContext): void {
	const active = pi.getActiveTools();
	pi.setActiveTools([...new Set([...active, ...offOnArrival(ctx)])]);
	const added = pi.getActiveTools().filter((name) => !active.includes(name));
	tell(ctx, added.length > 0 ? `Turned on: ${added.join(", ")}.` : "No tool is off because of a handoff.");
}

/** The tools of other extensions than this package and pi's own. */
export function othersTools(pi: ExtensionAPI): string[] {
	return pi
		.getAllTools()
		.flatMap(({ name, sourceInfo }) => (sourceInfo.source === "builtin" || OWN_TOOLS.includes(name) ? [] : name));
}

function offOnArrival({ sessionManager }: ExtensionContext): string[] {
	return allOf(RECORD_MESSAGE, sessionManager.getEntries()).flatMap(({ turnedOff = [] }) => turnedOff);
}
