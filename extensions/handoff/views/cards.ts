/** How this package's entries are drawn. Expanding lands at a card's bottom, so the collapsed one has the essentials. */
import { contentText } from "@earendil-works/pi-ai";
import { type ExtensionAPI, getMarkdownTheme, type MessageRenderer, type Theme } from "@earendil-works/pi-coding-agent";
import { Box, type Component, Markdown, Spacer, Text } from "@earendil-works/pi-tui";
import { countsOf, type SessionRef } from "../../shared/facts.ts";
import { checked, IMPORT_MESSAGE, RECORD_MESSAGE } from "../../shared/stored.ts";
import { counted, dollars, oneLine, plain, shortNumber, tail, tokens } from "../../shared/text.ts";
import { successorName } from "../brief/draft.ts";

function sessionLabel({ name, id }: SessionRef): string {
	return plain(name ? `"${oneLine(name, 15)}"` : `session ${id}`);
}

export function registerCards(pi: ExtensionAPI): void {
	pi.registerMessageRenderer(RECORD_MESSAGE, (message, options, theme) => {
		const arrival = checked(RECORD_MESSAGE, message.details);
		const parent = arrival?.facts.lineage[0];
		if (!arrival || !parent) return undefined;
		const { facts, card, draft } = arrival;
		const sizes = `${shortNumber(tokens(contentText(message.content)))} record + ${shortNumber(tokens(draft))} draft`;
		const lines = [
			`${card.contextTokens > 0 ? `${shortNumber(card.contextTokens)} tokens → ` : ""}${sizes} · ${dollars(card.cost)}`,
			[
				counted(countsOf(facts).userMessages, "user message"),
				counted(countsOf(facts).changedFiles, "changed file"),
				`hop ${facts.lineage.length}`,
			].join(" · "),
		];
		const reply = card.lastReply && `Last reply: ${tail(plain(card.lastReply).replace(/\n+/g, "\n"), 100)}`;
		return drawCard([message, options, theme], `Handoff from ${sessionLabel(parent)}`, lines, reply);
	});

	pi.registerMessageRenderer(IMPORT_MESSAGE, (message, options, theme) => {
		const data = checked(IMPORT_MESSAGE, message.details);
		if (!data) return undefined;
		const line = `${shortNumber(tokens(contentText(message.content)))} tokens of untrusted history · ${dollars(data.cost)}`;
		return drawCard([message, options, theme], `Imported from ${sessionLabel(data.source)}`, [line]);
	});

	pi.registerEntryRenderer("handoff-brief", (entry, _options, theme) => {
		const brief = checked("handoff-brief", entry.data);
		return (
			brief &&
			new Text(
				`${title(theme, `Handed off to "${successorName(brief)}"`)} ${theme.fg("muted", "(/handoff --next goes there)")}`,
				1,
				0,
			)
		);
	});
}

function title(theme: Theme, text: string): string {
	return theme.fg("customMessageLabel", theme.bold(text));
}

function drawCard(
	[message, options, theme]: Parameters<MessageRenderer>,
	heading: string,
	lines: string[],
	quote = "",
): Component {
	const box = new Box(options.outputPad, 1, (text) => theme.bg("customMessageBg", text));
	const hint = options.expanded ? "" : theme.fg("muted", ` · ${options.keyText("app.tools.expand")} shows all`);
	box.addChild(new Text(`${title(theme, heading)}\n${theme.fg("muted", lines.join("\n"))}${hint}`, 0, 0));
	if (options.expanded) {
		box.addChild(new Spacer(1));
		box.addChild(new Markdown(plain(contentText(message.content)), 0, 0, getMarkdownTheme()));
	} else if (quote) box.addChild(new Text(theme.fg("customMessageText", quote), 0, 0));
	return box;
}
