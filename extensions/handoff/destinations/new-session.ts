/** The usual destination: a fresh session in this folder, which replaces this one. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { save } from "../../shared/session/stored.ts";
import type { Destination } from "../core/request.ts";
import { fillSuccessor, startSuccessor, VETOED } from "./successor.ts";

export function newSession(pi: ExtensionAPI): Destination {
	return {
		leaves: true,
		audience: "successor",
		async deliver(delivery) {
			const { ctx, brief } = delivery;
			const parent = ctx.sessionManager;
			// pi names the successor's file only now.
			const off = pi.on("session_shutdown", ({ reason, targetSessionFile: path }) => {
				if (path && reason === "new") save(pi, "handoff-link", { id: brief.id, path, name: brief.name });
			});
			const { cancelled } = await ctx.newSession({
				parentSession: parent.getSessionFile(),
				setup: async (manager) => fillSuccessor(manager, parent, delivery),
				withSession: (next) => startSuccessor(next, delivery),
			});
			if (!cancelled) return;
			off();
			throw new Error(VETOED);
		},
	};
}
