/** The quiet footer hint from `warnPercent` on. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { readSettings } from "../../shared/settings.ts";
import { colored } from "./widget.ts";

export function registerHint(pi: ExtensionAPI): void {
	let shown: string | undefined;

	function update(_event: unknown, ctx: ExtensionContext): void {
		if (!ctx.hasUI) return;
		const { warnPercent } = readSettings(pi);
		const isDue = (ctx.getContextUsage()?.percent ?? 0) >= warnPercent;
		const hint = isDue ? `context over ${warnPercent}%: /handoff starts fresh` : undefined;
		if (hint !== shown) ctx.ui.setStatus("handoff", hint && colored(ctx, "dim", hint));
		shown = hint;
	}
	pi.on("session_start", update);
	pi.on("turn_start", update);
	pi.on("agent_settled", update);
	pi.on("session_compact", update);
	pi.on("session_tree", update);
	pi.on("model_select", update);
	pi.on("session_shutdown", (_event, ctx) => {
		if (shown) ctx.ui.setStatus("handoff", undefined);
	});
}
