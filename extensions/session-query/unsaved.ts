/** Under `--no-session` a parent has no file, so the latest ones are kept in memory. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { liveSession, type Session } from "../shared/session/file.ts";
import { allOf } from "../shared/session/stored.ts";

const MOST_SESSIONS = 20;

/** Each extension has one copy of a module, also for code that it loads later, and keeps it across sessions. */
export const unsaved = new Map<string, Session>();

export function keepUnsavedParents(pi: ExtensionAPI): void {
	pi.on("session_shutdown", ({ reason }, ctx) => {
		if (ctx.sessionManager.getSessionFile() || reason !== "new") return;
		const session = liveSession(ctx);
		if (allOf("handoff-brief", session.entries).length > 0) unsaved.set(session.ref.id, session);
		for (const id of [...unsaved.keys()].slice(0, -MOST_SESSIONS)) unsaved.delete(id);
	});
}
