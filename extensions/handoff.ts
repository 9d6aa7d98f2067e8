/** The handoff extension: three commands, one tool and the hooks around them. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { createHost } from "./handoff/core/job.ts";
import { registerLifecycle } from "./handoff/core/lifecycle.ts";
import { registerImport } from "./handoff/import/command.ts";
import { registerRelay } from "./handoff/relay/command.ts";
import { registerHandoffCommand } from "./handoff/triggers/command.ts";
import { registerOffer } from "./handoff/triggers/offer.ts";
import { registerHandoffTool } from "./handoff/triggers/tool.ts";
import { registerCards } from "./handoff/views/cards.ts";
import { registerHint } from "./handoff/views/hint.ts";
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
