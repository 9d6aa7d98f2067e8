/** `/handoff --status`. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { readSettings } from "../../shared/settings.ts";
import { arrivalOf, locationOf } from "../../shared/stored.ts";
import { shortNumber } from "../../shared/text.ts";
import { successorName } from "../brief/draft.ts";
import { successors, unsentBrief } from "../brief/journal.ts";
import type { Host } from "../core/job.ts";
import { activeRelay, describeRelay } from "../relay/state.ts";

const ANCESTORS_SHOWN = 5;

export function statusText({ pi, state }: Host, ctx: ExtensionContext): string {
	const entries = ctx.sessionManager.getEntries();
	const usage = ctx.getContextUsage();
	const lineage = arrivalOf(entries)?.facts.lineage.map(locationOf);
	const [parent = ctx.sessionManager.getHeader()?.parentSession ?? "none", ...earlier] = lineage ?? [];
	const unsent = unsentBrief(entries);
	const relay = activeRelay(ctx);
	const settings = Object.entries({ autoPercent: "off", queryModel: "the session's", ...readSettings(pi) });
	return [
		usage?.tokens == null
			? "Context: not known until the next reply"
			: `Context: ${shortNumber(usage.tokens)} of ${shortNumber(usage.contextWindow)} tokens (${Math.round(usage.percent ?? 0)}%)`,
		state.job && `Handoff in progress: ${state.phase}`,
		`Parent: ${parent}`,
		...earlier.slice(0, ANCESTORS_SHOWN).map((path) => `Before that: ${path}`),
		earlier.length > ANCESTORS_SHOWN && `Before that: ${earlier.length - ANCESTORS_SHOWN} more`,
		...successors(entries).map(({ path }) => `Successor: ${path}`),
		unsent && `Unsent handoff: "${successorName(unsent)}" (/handoff --resume)`,
		relay && `Relay: ${describeRelay(relay)}`,
		`Settings: ${settings.map(([key, value]) => `${key} ${value}`).join(", ")}`,
	]
		.filter(Boolean)
		.join("\n");
}
