/** Where a brief goes when the user has not said: by the settings, or where a saved one was meant to. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Brief } from "../../shared/session/stored.ts";
import { readSettings } from "../../shared/settings.ts";
import { isUpToDate, linksOf } from "../brief/journal.ts";
import type { Destination, Request } from "../core/request.ts";
import { isInEditor } from "../core/run.ts";
import { inPlace } from "./in-place.ts";
import { newSession } from "./new-session.ts";
import { existingSession, otherFolder, sessionInFolder } from "./saved-session.ts";

export function usualDestination(pi: ExtensionAPI, ctx: ExtensionContext): Destination {
	return readSettings(pi).destination === "here" || isInEditor(ctx) ? inPlace(pi) : newSession(pi);
}

/** The request that reopens a saved brief. */
export function resumeRequest(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	brief: Brief,
	start: boolean,
	model?: string,
): Request {
	function destination(): Destination {
		const folder = brief.cwd && otherFolder(ctx, brief.cwd);
		// A successor that has a file may hold a result which came in while its draft waited.
		const link = linksOf(ctx.sessionManager.getEntries(), ctx.sessionManager.getSessionFile()).findLast(
			({ id }) => id === brief.id,
		);
		if (link && !model && isUpToDate(brief, ctx.sessionManager.getBranch())) return existingSession(link.path, folder);
		return folder ? sessionInFolder(pi, ctx, folder) : newSession(pi);
	}
	return { origin: "command", destination: destination(), start, model, resume: brief };
}
