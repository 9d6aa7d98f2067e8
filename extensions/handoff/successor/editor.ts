/** A draft in the editor, and the line that says so. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { tell } from "../../shared/tell.ts";
import { paragraphs } from "../../shared/text/text.ts";
import { isInEditor } from "../core/host.ts";
import { REVIEW_KEY } from "./review.ts";

const WIDGET = "handoff-draft";
const HINT = "The draft is in the editor. Review it, then press Enter to start.";
const HINT_WITH_KEY = `The draft is in the editor. Enter starts; ${REVIEW_KEY} shows the whole brief.`;
const CLEARED = "The draft was cleared. /handoff --resume brings it back.";

export function placeDraft(ctx: ExtensionContext, draft: string): void {
	if (!ctx.hasUI) return;
	if (isInEditor(ctx)) return void tell(ctx, paragraphs(draft, "This draft goes with your next message."));
	ctx.ui.setEditorText(paragraphs(draft, ctx.ui.getEditorText()));
	if (ctx.mode !== "tui") return void tell(ctx, HINT);
	// In the terminal, pi's own "Resumed session" would replace a notice.
	const { ui } = ctx;
	ui.setWidget(
		WIDGET,
		(_tui, theme) => ({
			render: (width) =>
				new Text(theme.fg("accent", ui.getEditorText().trim() ? HINT_WITH_KEY : CLEARED), 1, 0).render(width),
			invalidate() {},
		}),
		{ placement: "belowEditor" },
	);
}

export function clearDraftHint(ctx: ExtensionContext): void {
	if (ctx.mode === "tui") ctx.ui.setWidget(WIDGET, undefined);
}
