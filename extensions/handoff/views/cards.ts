/** How this package's entries are drawn. Expanding lands at a card's bottom, so the collapsed one has the essentials. */
import { basename } from "node:path";
import { contentText } from "@earendil-works/pi-ai";
import {
	type ExtensionAPI,
	type ExtensionContext,
	getMarkdownTheme,
	type MessageRenderer,
	type Theme,
} from "@earendil-works/pi-coding-agent";
import { Box, type Component, Markdown, Spacer, Text, truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { countsOf, type SessionRef } from "../../shared/facts.ts";
import { tagOf } from "../../shared/reference.ts";
import { type Arrival, checked, IMPORT_MESSAGE, RECORD_MESSAGE } from "../../shared/stored.ts";
import { counted, dollars, oneLine, plain, shortNumber, tokens } from "../../shared/text.ts";
import { nameOfSuccessor } from "../brief/name.ts";
import { successorsOf } from "../brief/successors.ts";

/** The whole card has to fit above a full editor in a terminal of 24 rows. */
const ROWS = { goal: 2, state: 2, reply: 2 };
/** More than those rows hold in any terminal. */
const TEXT_TOKENS = 200;

/** Draws itself in at most a few rows of a width. */
type Rows = (width: number) => string[];

export function registerCards(pi: ExtensionAPI): void {
	// pi gives renderers no context.
	let session: ExtensionContext["sessionManager"] | undefined;
	pi.on("session_start", (_event, ctx) => {
		session = ctx.sessionManager;
	});

	pi.registerMessageRenderer(RECORD_MESSAGE, (message, options, theme) => {
		const arrival = checked(RECORD_MESSAGE, message.details);
		const parent = arrival?.facts.lineage[0];
		if (!arrival || !parent) return undefined;
		const heading = `Handoff from ${sessionLabel(parent)}`;
		return drawCard([message, options, theme], heading, arrivalRows(arrival, contentText(message.content), theme));
	});

	pi.registerMessageRenderer(IMPORT_MESSAGE, (message, options, theme) => {
		const data = checked(IMPORT_MESSAGE, message.details);
		if (!data) return undefined;
		const size = `${shortNumber(tokens(contentText(message.content)))} tokens of untrusted history · ${dollars(data.cost)}`;
		const heading = `Imported from ${data.source ? sessionLabel(data.source) : plain(basename(data.file ?? ""))}`;
		return drawCard([message, options, theme], heading, [firstRows(theme.fg("muted", size), 1)]);
	});

	/** The hint is left off a draft that a later one replaced, and a successor whose file is gone. */
	function drawLink(id: string, text: string, theme: Theme): Component {
		const isReachable =
			!session || successorsOf(session.getEntries(), session.getSessionFile()).some((successor) => successor.id === id);
		return new Text(
			`${title(theme, plain(text))}${isReachable ? theme.fg("muted", " (/handoff --next goes there)") : ""}`,
			1,
			0,
		);
	}
	pi.registerEntryRenderer("handoff-brief", (entry, _options, theme) => {
		const brief = checked("handoff-brief", entry.data);
		return brief && drawLink(brief.id, `Handed off to "${nameOfSuccessor(brief)}"`, theme);
	});
	pi.registerEntryRenderer("handoff-link", (entry, _options, theme) => {
		const link = checked("handoff-link", entry.data);
		return link?.isSide ? drawLink(link.id, `Side session "${link.name}"`, theme) : undefined;
	});
}

function arrivalRows(arrival: Arrival, record: string, theme: Theme): Rows[] {
	const { goal, facts, card, draft, carried = [], leftBehind = [] } = arrival;
	const { userMessages, changedFiles } = countsOf(facts);
	const before = card.contextTokens > 0 ? `${shortNumber(card.contextTokens)} → ` : "";
	const figures = [
		`${before}${shortNumber(tokens(record + draft))} tokens`,
		dollars(card.cost),
		counted(userMessages, "user message"),
		counted(changedFiles, "changed file"),
		`hop ${facts.lineage.length}`,
	];
	const state = [
		leftBehind.length > 0 && `Left behind: ${leftBehind.join(", ")}`,
		carried.length > 0 && `Carried: ${carried.join(", ")}`,
	].filter(Boolean);
	const line = (text: string): string => oneLine(plain(text), TEXT_TOKENS);
	const rows = [
		firstRows(theme.fg("customMessageText", `Goal: ${line(goal)}`), ROWS.goal),
		firstRows(theme.fg("muted", figures.join(" · ")), 1),
	];
	if (state.length > 0) rows.push(firstRows(theme.fg("muted", line(state.join(" · "))), ROWS.state));
	if (card.lastReply)
		rows.push((width) => endOfReply(line(card.lastReply), width).map((row) => theme.fg("customMessageText", row)));
	return rows;
}

function firstRows(text: string, most: number): Rows {
	return (width) => {
		const rows = wrapTextWithAnsi(text, width);
		return [
			...rows.slice(0, most - 1),
			...(rows.length >= most ? [truncateToWidth(rows.slice(most - 1).join(" "), width, "…")] : []),
		];
	};
}

/** A reply ends in its question or in what the user is to do. */
function endOfReply(reply: string, width: number): string[] {
	const letters = [...reply];
	for (let from = 0; ; from += 4) {
		const rows = wrapTextWithAnsi(`Last reply: ${from > 0 ? "…" : ""}${letters.slice(from).join("")}`, width);
		if (rows.length <= ROWS.reply || from >= letters.length) return rows;
	}
}

function sessionLabel(ref: SessionRef): string {
	return plain(ref.name ? `"${ref.name}"` : `session ${tagOf(ref)}`);
}

function title(theme: Theme, text: string): string {
	return theme.fg("customMessageLabel", theme.bold(text));
}

function drawCard([message, options, theme]: Parameters<MessageRenderer>, heading: string, rows: Rows[]): Component {
	const box = new Box(options.outputPad, 1, (text) => theme.bg("customMessageBg", text));
	const hint = options.expanded ? "" : ` · ${options.keyText("app.tools.expand")} shows all`;
	let drawn: { width: number; lines: string[] } | undefined;
	box.addChild({
		render(width) {
			if (drawn?.width === width) return drawn.lines;
			const name = truncateToWidth(oneLine(heading, TEXT_TOKENS), Math.max(1, width - hint.length), "…");
			const top = truncateToWidth(title(theme, name) + theme.fg("muted", hint), width, "…");
			drawn = { width, lines: [top, ...rows.flatMap((each) => each(width))] };
			return drawn.lines;
		},
		invalidate() {},
	});
	if (options.expanded) {
		box.addChild(new Spacer(1));
		box.addChild(new Markdown(plain(contentText(message.content)), 0, 0, getMarkdownTheme()));
	}
	return box;
}
