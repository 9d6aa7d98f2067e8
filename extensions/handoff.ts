/** The handoff extension. This only wires the triggers and the participants to the core. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { registerCommand } from "./handoff/cli/register.ts";
import { Handoffs } from "./handoff/core/handoffs.ts";
import { COMMAND_DESCRIPTION } from "./handoff/core/run.ts";
import { Authorship } from "./handoff/inbox/authorship.ts";
import { Inbox } from "./handoff/inbox/inbox.ts";
import { registerNeighbours } from "./handoff/neighbours/register.ts";
import { hideStandIns } from "./handoff/notes/turns.ts";
import { watchWhatIsSeen } from "./handoff/record/seen.ts";
import { Relays } from "./handoff/relay/relays.ts";
import { describeRelay, RELAY_DESCRIPTION } from "./handoff/relay/state.ts";
import { watchWaitingDraft } from "./handoff/successor/arrival.ts";
import { shapeRequests } from "./handoff/successor/requests.ts";
import { markOpenSessions } from "./handoff/support/other-pis.ts";
import { watchTrust } from "./handoff/support/trust.ts";
import { guardLoops } from "./handoff/triggers/loop-guard.ts";
import { registerThresholds } from "./handoff/triggers/threshold.ts";
import { registerHandoffTool } from "./handoff/triggers/tool.ts";
import { registerCards } from "./handoff/views/cards.ts";
import { registerHint, showProgress } from "./handoff/views/widget.ts";
import { versionProblem } from "./shared/pi-version.ts";
import { reportBadSettings, watchSettings } from "./shared/settings.ts";
import { tell } from "./shared/tell.ts";

export default function handoff(pi: ExtensionAPI): void {
	const problem = versionProblem();
	if (problem) return void pi.on("session_start", (_event, ctx) => tell(ctx, problem, "warning"));
	watchSettings(pi);
	watchTrust(pi);
	shapeRequests(pi);
	watchWhatIsSeen(pi);
	pi.on("session_start", (_event, ctx) => reportBadSettings(pi, ctx));
	markOpenSessions(pi);

	const authorship = new Authorship();
	const inbox = new Inbox(pi, authorship);
	const handoffs = new Handoffs(pi, inbox, async () =>
		(await import("./handoff/destinations/in-place.ts")).inPlace(pi),
	);
	inbox.listen({ holder: (message) => handoffs.holderOf(message), admit: watchWaitingDraft(pi, handoffs) });
	authorship.markMessages(pi);

	// pi completes `/hand` to the command that was registered first.
	registerCommand(pi, handoffs, {
		name: "handoff",
		description: COMMAND_DESCRIPTION,
		load: async () => (await import("./handoff/cli/handoff.ts")).handoffCommand(pi, handoffs, relayLine),
	});
	const relays = new Relays(pi, handoffs);
	const relayLine = (ctx: ExtensionContext): string | undefined => {
		const relay = relays.active(ctx);
		return relay && describeRelay(relay);
	};
	registerCommand(pi, handoffs, {
		name: "handoff-relay",
		description: RELAY_DESCRIPTION,
		load: async () => (await import("./handoff/cli/relay.ts")).relayCommand(pi, handoffs, relays, authorship),
	});
	const isInRelay = (ctx: ExtensionContext): boolean => relayLine(ctx) !== undefined;
	handoffs.join(guardLoops(pi, isInRelay));
	registerNeighbours(pi, handoffs, isInRelay);
	handoffs.join(showProgress(pi, handoffs));

	registerCommand(pi, handoffs, {
		name: "handoff-import",
		description: "Add another session's brief, or a Markdown file, to this session",
		load: async () => (await import("./handoff/cli/import.ts")).importCommand(pi, handoffs),
	});
	registerHandoffTool(pi, handoffs, relayLine);
	registerThresholds(pi, handoffs, isInRelay);
	registerCards(pi);
	hideStandIns(pi);
	registerHint(pi);
}
