/** The request that reopens a saved brief. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Brief } from "../../shared/session/stored.ts";
import { isUpToDate, linksOf } from "../brief/journal.ts";
import type { Destination, Request } from "../core/request.ts";
import { newSession } from "./new-session.ts";
import { existingSession, otherFolder, sessionInFolder } from "./saved-session.ts";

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
