/** A relay's part in each handoff: it sends drafts at once, applies its model and its limits, and moves on with them. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { resolveModel } from "../../shared/models.ts";
import { tell } from "../../shared/tell.ts";
import { messageOf } from "../../shared/text.ts";
import { type Participant, Refused } from "../core/request.ts";
import type { Relays } from "./relays.ts";
import { limitReached } from "./state.ts";

export function relayParticipant(relays: Relays): Participant {
	return {
		adjust(request, ctx) {
			const relay = request.destination.leaves && relays.active(ctx);
			if (!relay) return request;
			const start = request.start || request.origin === "tool";
			return { ...request, start, omit: relay.task, model: request.model ?? availableModel(ctx, relay.model) };
		},

		check({ destination, isByUser }, ctx) {
			if (!destination.leaves) return;
			const relay = relays.active(ctx);
			if (relay && destination.cwd) throw new Error("A relay stays in its folder; /handoff-relay --off ends it.");
			const limit = relay && limitReached(relay);
			if (relay && limit) relays.end(ctx, relay, `${limit} limit reached`);
			// A person may always hand off, although that too ends a relay that has run out.
			if (relays.hasJustEnded && !isByUser)
				throw new Refused(`The relay is over${limit ? `: ${limit} limit reached` : ""}.`);
		},

		beforeDelivery({ destination }, ctx) {
			const relay = destination.leaves && relays.active(ctx);
			if (!relay) return undefined;
			return ({ manager }) => {
				manager.appendCustomEntry("handoff-relay", { ...relay, step: relay.step + 1 });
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
