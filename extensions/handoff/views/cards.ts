/** How this package's entries are drawn. Expanding lands at a card's bottom, so the collapsed one has the essentials. */
import { basename } from "node:path";
import { contentText } from "@earendil-works/pi-ai";
import {
	buildSessionContext,
	type ExtensionAPI,
	type ExtensionContext,
	getMarkdownTheme,
	type MessageRenderOptions,
	type SessionEntry,
	type Theme,
	type ThemeColor,
} from "@earendil-works/pi-coding-agent";
import { Box, type Component, Markdown, Spacer, Text, truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { countsOf, type SessionRef } from "../../shared/session/facts.ts";
import { tagOf } from "../../shared/session/reference.ts";
import { fullText, stepsOfMessages } from "../../shared/session/steps.ts";
import { type Arrival, allOf, checked, dataOf, IMPORT_MESSAGE, RECORD_MESSAGE } from "../../shared/session/stored.ts";
import { counted, dollars, oneLine, plain, shortNumber, sum, tokens } from "../../shared/text/text.ts";
import { nameOfSuccessor, successorsOf } from "../brief/journal.ts";

/** With its heading, the card has to fit above a full editor in a terminal of 24 rows. */
const MOST_ROWS = 6;
const TEXT_TOKENS = 200;
const KEPT_TOKENS = 10;

/** A fact on a card, which takes one row, or more where there is room. */
interface Line {
	label?: string;
	text: string;
	color: ThemeColor;
	/** Of a text that is too long, the end is shown. A reply ends in its question or in what the user is to do. */
	showsEnd?: boolean;
}

interface Card {
	heading: string;
	lines: Line[];
	/** What the model got. It is shown when the card is expanded. */
	text?: string;
}

export function registerCards(pi: ExtensionAPI): void {
	// pi gives renderers no context.
	let session: ExtensionContext["sessionManager"] | undefined;
	pi.on("session_start", (_event, ctx) => {
		session = ctx.sessionManager;
	});

	/** pi may ask for a card before the session has started, so it is made when it is first drawn. */
	function drawArrival(id: string, options: MessageRenderOptions, theme: Theme): Component {
		let drawn: Component | undefined;
		let strike: SessionEntry | undefined;
		return {
			render(width) {
				const leaf = session?.getLeafEntry();
				if (leaf !== strike && leaf && dataOf("handoff-struck", leaf)) [drawn, strike] = [undefined, leaf];
				const card = !drawn && arrivalCard(session?.getEntries() ?? [], id);
				if (card) drawn = drawCard(card, options, theme);
				return drawn?.render(width) ?? [];
			},
			invalidate: () => drawn?.invalidate(),
		};
	}
	pi.registerMessageRenderer(RECORD_MESSAGE, ({ details }, options, theme) => {
		const arrival = checked(RECORD_MESSAGE, details);
		return arrival && drawArrival(arrival.id, options, theme);
	});
	pi.registerEntryRenderer("handoff-card", ({ data }, options, theme) => {
		const card = checked("handoff-card", data);
		return card && drawArrival(card.id, { ...options, outputPad: 1 }, theme);
	});

	pi.registerMessageRenderer(IMPORT_MESSAGE, (message, options, theme) => {
		const data = checked(IMPORT_MESSAGE, message.details);
		if (!data) return undefined;
		const text = contentText(message.content);
		const heading = `Imported from ${data.source ? sessionLabel(data.source, data.title) : basename(data.file ?? "")}`;
		const lines: Line[] = [
			{ text: `${shortNumber(tokens(text))} tokens of untrusted history · ${dollars(data.cost)}`, color: "muted" },
			{ label: "Result", text: data.result ?? "", color: "customMessageText" },
		];
		return drawCard({ heading, lines, text }, options, theme);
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

function arrivalCard(entries: SessionEntry[], id: string): Card | undefined {
	const at = entries.findLastIndex((each) => dataOf(RECORD_MESSAGE, each)?.id === id);
	const entry = entries[at];
	const arrival = entry && dataOf(RECORD_MESSAGE, entry);
	if (!arrival) return undefined;
	// Open messages stay beside the record in place, and are copied after it into a successor.
	const { messages } = buildSessionContext(entries, entries[at + (arrival.copies ?? 0)]?.id);
	const struck = allOf("handoff-struck", entries).findLast((each) => each.id === id)?.keys ?? [];
	const size = sum(stepsOfMessages(messages).map((step) => tokens(fullText(step))));
	const lines = arrivalLines(arrival, size + (arrival.isSent ? 0 : tokens(arrival.draft)), struck);
	// A card in place follows pi's own block for the compaction, which expands to the record.
	if (entry.type !== "custom_message") return { heading: "Handoff in this session", lines };
	const [parent] = arrival.facts.lineage;
	const from = parent ? sessionLabel(parent, arrival.parentTitle) : "another session";
	return {
		heading: `${arrival.isSide ? "Side task" : "Handoff"} from ${from}`,
		lines,
		text: contentText(entry.content),
	};
}

function arrivalLines(arrival: Arrival, size: number, struck: string[]): Line[] {
	const { goal, facts, card, carried = [], carriedInPart = [], leftBehind = [], turnedOff = [] } = arrival;
	const { userMessages, changedFiles } = countsOf(facts);
	const before = card.contextTokens > 0 ? `${shortNumber(card.contextTokens)} → ` : "";
	const figures = [
		`${before}${shortNumber(size)} tokens${struck.length > 0 ? ` less ${counted(struck.length, "struck part")}` : ""}`,
		dollars(card.cost),
		counted(userMessages, "user message"),
		counted(changedFiles, "changed file"),
		!arrival.isHere && `hop ${facts.lineage.length}`,
	];
	const state = Object.entries({ "Left behind": leftBehind, "Only the latest of": carriedInPart, Carried: carried })
		.filter(([, names]) => names.length > 0)
		.map(([label, names]) => `${label}: ${names.join(", ")}`);
	const kept = (facts.kept ?? []).flatMap((item) =>
		struck.includes(item.key) ? [] : oneLine(item.title, KEPT_TOKENS),
	);
	return [
		{ label: "Goal", text: goal, color: "customMessageText" },
		{ text: figures.filter(Boolean).join(" · "), color: "muted" },
		{ label: kept.length > 1 ? `Kept (${kept.length})` : "Kept", text: kept.join(" · "), color: "muted" },
		{ text: state.join(" · "), color: "muted" },
		{ label: "Tools off (undo: /handoff --tools)", text: turnedOff.join(", "), color: "warning" },
		{ label: "Last reply", text: card.lastReply, color: "customMessageText", showsEnd: true },
	];
}

/** The tallest line gives up a row, until all fit. */
function drawLines(lines: Line[], width: number, mostRows: number, theme: Theme): string[] {
	const heights = lines.map((line) => rowsOf(line, width, Number.POSITIVE_INFINITY).length);
	while (sum(heights) > mostRows) {
		const most = Math.max(...heights);
		heights[heights.lastIndexOf(most)] = most - 1;
	}
	return lines.flatMap((line, at) => rowsOf(line, width, heights[at] ?? 1).map((row) => theme.fg(line.color, row)));
}

function rowsOf({ label, text, showsEnd }: Line, width: number, most: number): string[] {
	// Chinese and Japanese have no spaces to cut at.
	const words = oneLine(plain(text), TEXT_TOKENS).match(/\S{1,16} ?/gu) ?? [];
	const wrapped = (from: number): string[] =>
		wrapTextWithAnsi(`${label ? `${label}: ` : ""}${from > 0 ? "…" : ""}${words.slice(from).join("")}`, width);
	let rows = wrapped(0);
	for (let from = 1; showsEnd && rows.length > most && from < words.length; from++) rows = wrapped(from);
	if (rows.length <= most) return rows;
	return [...rows.slice(0, most - 1), plain(truncateToWidth(rows.slice(most - 1).join(" "), width, "…"))];
}

/** A session without a name goes by its first request, as in pi's own list. */
function sessionLabel(ref: SessionRef, title: string | undefined): string {
	const name = ref.name ?? title;
	return name ? `"${name}"` : `session ${tagOf(ref)}`;
}

function title(theme: Theme, text: string): string {
	return theme.fg("customMessageLabel", theme.bold(text));
}

function drawCard({ heading, lines, text }: Card, options: MessageRenderOptions, theme: Theme): Component {
	const box = new Box(options.outputPad, 1, (row) => theme.bg("customMessageBg", row));
	const hint = options.expanded ? "" : ` · ${options.keyText("app.tools.expand")} shows all`;
	const mostRows = options.expanded ? Number.POSITIVE_INFINITY : MOST_ROWS;
	let drawn: { width: number; lines: string[] } | undefined;
	box.addChild({
		render(width) {
			if (drawn?.width === width) return drawn.lines;
			const name = truncateToWidth(oneLine(plain(heading), TEXT_TOKENS), Math.max(1, width - hint.length), "…");
			const top = truncateToWidth(title(theme, name) + theme.fg("muted", hint), width, "…");
			const shown = lines.filter((line) => line.text);
			drawn = { width, lines: [top, ...drawLines(shown, width, mostRows, theme)] };
			return drawn.lines;
		},
		invalidate() {},
	});
	if (options.expanded && text) {
		box.addChild(new Spacer(1));
		box.addChild(new Markdown(plain(text), 0, 0, getMarkdownTheme()));
	}
	return box;
}
