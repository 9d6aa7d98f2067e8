/** The handoff extension: three commands, one tool and the hooks around them. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { registerLifecycle } from "./handoff/lifecycle.ts";
import { createHost } from "./handoff/state.ts";
import { registerCards } from "./handoff/views/cards.ts";
import { registerHint } from "./handoff/views/hint.ts";
import { registerHandoffCommand } from "./handoff/ways/command.ts";
import { registerImport } from "./handoff/ways/import.ts";
import { registerOffer } from "./handoff/ways/offer.ts";
import { registerRelay } from "./handoff/ways/relay.ts";
import { registerHandoffTool } from "./handoff/ways/tool.ts";
import { versionProblem } from "./shared/pi-version.ts";
import { tell } from "./shared/tell.ts";

export default function handoff(pi: ExtensionAPI): void {
	const problem = versionProblem();
	if (problem) return void pi.on("session_start", (_event, ctx) => tell(ctx, problem, "warning"));
	const host = createHost(pi);
	registerLifecycle(host);
	registerHandoffCommand(host);
	registerHandoffTool(host);
	registerOffer(host);
	registerImport(host);
	registerRelay(host);
	registerCards(pi);
	registerHint(pi);
}
