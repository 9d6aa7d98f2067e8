/** A draft in the editor, and the line that says so. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { tell } from "../../shared/tell.ts";
import { paragraphs } from "../../shared/text.ts";

const WIDGET = "handoff-draft";
const HINT = "The draft is in the editor. Review it, then press Enter to start.";

export function placeDraft(ctx: ExtensionContext, draft: string): void {
	if (!ctx.hasUI) return;
	ctx.ui.setEditorText(paragraphs(draft, ctx.ui.getEditorText()));
	// In the terminal, pi's own "Resumed session" would replace a notice.
	if (ctx.mode === "tui") ctx.ui.setWidget(WIDGET, [ctx.ui.theme.fg("accent", HINT)]);
	else tell(ctx, HINT);
}

export function clearDraftHint(ctx: ExtensionContext): void {
	if (ctx.mode === "tui") ctx.ui.setWidget(WIDGET, undefined);
}
