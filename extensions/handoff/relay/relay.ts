/** The relay as a whole: its parts are joined here, and a session that opens is told what relay there is. */
import type { ExtensionAPI, ExtensionContext, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { loadNow } from "../../shared/lazy.ts";
import { save } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import type { Handoffs } from "../core/handoffs.ts";
import { relayParticipant } from "./limits.ts";
import { otherOwner, readRegistration, register, sessionToResume } from "./registry.ts";
import { Relays } from "./relays.ts";
import { describeRelay, latestRelay } from "./state.ts";

export interface RelayParts {
	relays: Relays;
	/** Registers the hooks that a running relay needs. */
	watch: () => Promise<void>;
}

export function registerRelay(pi: ExtensionAPI, handoffs: Handoffs): RelayParts {
	const relays = new Relays(pi);
	let watching: Promise<void> | undefined;

	function watch(): Promise<void> {
		watching ??= loadNow(() => import("./watch.ts")).then(({ watchRelay }) => watchRelay(pi, handoffs, relays));
		return watching;
	}

	async function onStart({ reason }: SessionStartEvent, ctx: ExtensionContext): Promise<void> {
		const registration = readRegistration(ctx.cwd);
		const relay = relays.active(ctx);
		if (latestRelay(ctx)) await watch();
		else if (!registration) return;
		const isRegistered = registration?.sessions.includes(ctx.sessionManager.getSessionFile() ?? "");
		if (relay && isRegistered && registration?.wasDiscarded) {
			return save(pi, "handoff-relay", { ...relay, ended: "turned off" });
		}
		if (relay) relays.show(ctx);
		if (relay && handoffs.job) await relays.claim(ctx);
		if (handoffs.job || reason === "reload" || otherOwner(ctx.cwd)) return;

		const isNews = reason === "startup" && ctx.hasUI && !registration?.wasMentioned && sessionToResume(ctx.cwd);
		const state = relay
			? `A relay is on here (${describeRelay(relay)})`
			: "This folder has a relay that no pi is running";
		if (relay || isNews) tell(ctx, `${state}. /handoff-relay --resume continues it, and --off ends it.`, "warning");
		if (isNews) await register(ctx.cwd, { wasMentioned: true, pid: undefined });
	}

	pi.on("session_start", onStart);
	handoffs.join(relayParticipant(pi, relays));
	return { relays, watch };
}
