/** The whole brief on one screen: a list of the draft and the record's entries, under the text of the selected one. */

import {
	type ExtensionAPI,
	type ExtensionContext,
	getMarkdownTheme,
	getSelectListTheme,
	type Theme,
} from "@earendil-works/pi-coding-agent";
import { type Component, Markdown, matchesKey, SelectList, type TUI, truncateToWidth } from "@earendil-works/pi-tui";
import { stepsOfEntries } from "../../shared/session/steps.ts";
import { arrivalOf, dataOf, RECORD_MESSAGE, save } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import { counted, head, oneLine, plain, shortNumber, sum, tokens } from "../../shared/text/text.ts";
import { waitingArrival } from "../brief/journal.ts";
import { saveInParent } from "../inbox/log.ts";
import { entriesIn } from "../record/page.ts";
import { struckIn } from "../record/struck.ts";

const LIST_SHARE = 0.3;
const TITLE_TOKENS = 60;
const KEYS = {
	listing: "↑↓ choose · space strike out · enter read · pgup/pgdn scroll · esc done",
	reading: "↑↓ pgup/pgdn scroll · space strike out · esc back",
};
/** Markdown would renumber lists and hide comments, which the model does read. A zero-width space breaks those. */
const AS_WRITTEN = {
	preserveOrderedListMarkers: true,
	preserveBackslashEscapes: true,
	renderLatex: false,
	transform: (text: string): string => text.replaceAll("<!--", "<\u200b!--"),
};

interface Part {
	title: string;
	section: string;
	text: string;
	isStruck: boolean;
}

export async function review(pi: ExtensionAPI, ctx: ExtensionContext): Promise<void> {
	const branch = ctx.sessionManager.getBranch();
	const arrival = arrivalOf(branch);
	if (!arrival) return tell(ctx, "There is no brief to review here; /handoff writes one.");
	const [record] = stepsOfEntries(branch.filter((entry) => dataOf(RECORD_MESSAGE, entry)).slice(-1));
	const before = struckIn(branch, arrival.id);
	const entries = entriesIn(plain(record?.text ?? "")).map(({ title, label, subject, text, lines }, position) => ({
		title: `[${label}] ${oneLine(head(subject ?? text, TITLE_TOKENS), TITLE_TOKENS)}`,
		section: title.split(",")[0] ?? "",
		text: lines.replace(/^\n- (\[.*?\]) /, "$1\n\n").replaceAll("\n\t", "\n"),
		isStruck: before.includes(position),
	}));
	const text = plain((waitingArrival(ctx) && ctx.ui.getEditorText()) || arrival.draft);
	const draft = { title: "The goal and the notes", section: "Draft (change it in the editor)", text, isStruck: false };
	await ctx.ui.custom<void>((tui, theme, _keys, done) => new ReviewScreen(tui, theme, [draft, ...entries], done), {
		overlay: true,
		overlayOptions: { width: "100%", maxHeight: "100%" },
	});
	const positions = entries.flatMap(({ isStruck }, position) => (isStruck ? position : []));
	if (`${positions}` === `${before}`) return;
	const struck = { id: arrival.id, positions, keys: positions.flatMap((at) => arrival.facts.keys?.[at] ?? []) };
	save(pi, "handoff-struck", struck);
	// If this draft is given up, the next one is made in the parent.
	saveInParent(ctx, "handoff-struck", struck);
	tell(ctx, `The record has ${counted(positions.length, "part")} struck out, here and at later handoffs.`);
}

class ReviewScreen implements Component {
	readonly capturesViewportInput = true;
	readonly #tui: TUI;
	readonly #theme: Theme;
	/** The first is the draft, which cannot be struck out. */
	readonly #parts: Part[];
	readonly #done: () => void;
	readonly #text = new Markdown("", 1, 0, getMarkdownTheme(), undefined, AS_WRITTEN);
	#selected = 0;
	#isReading = false;
	#scroll = 0;
	#pageRows = 1;

	constructor(tui: TUI, theme: Theme, parts: Part[], done: () => void) {
		[this.#tui, this.#theme, this.#parts, this.#done] = [tui, theme, parts, done];
		this.#select(0);
	}

	get #part(): Part {
		return this.#parts[this.#selected] as Part;
	}

	#select(at: number): void {
		this.#selected = (at + this.#parts.length) % this.#parts.length;
		this.#scroll = 0;
		this.#text.setText(this.#part.text);
	}

	handleInput(key: string): void {
		const step = Number(matchesKey(key, "down")) - Number(matchesKey(key, "up"));
		this.#scroll += (Number(matchesKey(key, "pageDown")) - Number(matchesKey(key, "pageUp"))) * this.#pageRows;
		if (this.#isReading) this.#scroll += step;
		else if (step) this.#select(this.#selected + step);
		if (matchesKey(key, "space") && this.#selected > 0) this.#part.isStruck = !this.#part.isStruck;
		const isLeaving = matchesKey(key, "escape") || matchesKey(key, "ctrl+c");
		if (isLeaving && !this.#isReading) this.#done();
		else if (isLeaving || matchesKey(key, "enter")) this.#isReading = !this.#isReading;
		this.#tui.requestRender();
	}

	render(width: number): string[] {
		const theme = this.#theme;
		const rule = (title: string): string =>
			theme.fg("accent", truncateToWidth(`─ ${title} ${"─".repeat(width)}`, width, ""));
		const total = sum(this.#parts.map(({ text, isStruck }) => (isStruck ? 0 : tokens(text))));
		const list = this.#isReading
			? []
			: [rule(`The brief: ${shortNumber(total)} tokens`), ...this.#list().render(width)];
		const keys = theme.fg("dim", truncateToWidth(` ${KEYS[this.#isReading ? "reading" : "listing"]}`, width));
		const lines = this.#text.render(width);
		this.#pageRows = Math.max(1, this.#tui.terminal.rows - list.length - 2);
		this.#scroll = Math.max(0, Math.min(this.#scroll, lines.length - this.#pageRows));
		const page = Array.from({ length: this.#pageRows }, (_, row) => lines[this.#scroll + row] ?? "");
		const last = Math.min(lines.length, this.#scroll + this.#pageRows);
		const title = `${this.#part.section}${this.#part.isStruck ? ", struck out" : ""}`;
		return [rule(`${title} · rows ${this.#scroll + 1}-${last} of ${lines.length}`), ...page, ...list, keys];
	}

	#list(): SelectList {
		const items = this.#parts.map(({ title, text, isStruck }) => ({
			value: title,
			label: `${shortNumber(tokens(text)).padStart(4)} ${isStruck ? `✗ ${this.#theme.strikethrough(title)}` : `  ${title}`}`,
		}));
		const list = new SelectList(items, Math.ceil(this.#tui.terminal.rows * LIST_SHARE), getSelectListTheme());
		list.setSelectedIndex(this.#selected);
		return list;
	}

	invalidate(): void {
		this.#text.invalidate();
	}
}
