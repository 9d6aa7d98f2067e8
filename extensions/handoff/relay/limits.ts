/** A relay's part in each handoff: it sends drafts at once, applies its model and its limits, and moves on with them. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { resolveModel } from "../../shared/model/models.ts";
import { save } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import { messageOf } from "../../shared/text/text.ts";
import { movesOn, type Participant, Refused } from "../core/request.ts";
import { sendNotices } from "./notices.ts";
import type { Relays } from "./relays.ts";
import { limitReached } from "./state.ts";

export function relayParticipant(pi: ExtensionAPI, relays: Relays): Participant {
	return {
		adjust(request, ctx) {
			const relay = movesOn(request.destination) && relays.active(ctx);
			if (!relay) return request;
			const start = request.start || request.origin === "tool";
			// In place, the notice with the task may come a turn late.
			const omit = request.destination.audience === "here" ? undefined : relay.task;
			return { ...request, start, omit, model: request.model ?? availableModel(ctx, relay.model) };
		},

		check({ destination, isByUser }, ctx) {
			if (!movesOn(destination)) return;
			const relay = relays.active(ctx);
			if (relay && destination.cwd) throw new Error("A relay stays in its folder; /handoff-relay --off ends it.");
			const limit = relay && limitReached(relay);
			if (relay && limit) relays.end(ctx, relay, `${limit} limit reached`);
			// A person may always hand off, although that too ends a relay that has run out.
			if (relays.hasJustEnded && !isByUser)
				throw new Refused(`The relay is over${limit ? `: ${limit} limit reached` : ""}.`);
		},

		beforeDelivery({ destination }, ctx) {
			const relay = movesOn(destination) && relays.active(ctx);
			if (!relay) return undefined;
			const next = { ...relay, step: relay.step + 1 };
			if (destination.audience === "here") {
				save(pi, "handoff-relay", next);
				relays.show(ctx);
				if (!ctx.isIdle()) sendNotices(pi, ctx);
			}
			return ({ manager }) => {
				manager.appendCustomEntry("handoff-relay", next);
				return {};
			};
		},
	};
}

/** Nobody may be watching a relay, so a model that has gone away must not stop it. */
function availableModel(ctx: ExtensionContext, name: string | undefined): string | undefined {
	try {
		if (name) resolveModel(ctx, name);
		return name;
	} catch (error) {
		tell(ctx, `${messageOf(error)} The relay keeps the current model.`, "warning");
		return undefined;
	}
}
