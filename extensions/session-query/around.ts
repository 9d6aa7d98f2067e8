/** Opens a reference: one page of a message, between the starts of its neighbours. */

import { referenceTo } from "../shared/session/reference.ts";
import { quote } from "../shared/text/quote.ts";
import { head, paragraphs } from "../shared/text/text.ts";
import { type History, headingOf, type Item } from "./history.ts";

const PAGE_TOKENS = 1500;
const NEIGHBOUR_TOKENS = 180;
const NEIGHBOURS = 2;

/** A later page comes alone. `hasImages` says that the message's images belong with this page. */
export function around({ ref, items }: History, at: number, offset: number): { text: string; hasImages: boolean } {
	const inEntry = items.filter((each) => each.at === at);
	if (inEntry.length === 0) throw new Error(`Session ${ref.id} has no message ${at}.`);
	const item = offset === 0 ? inEntry[0] : inEntry.find((each) => offset < each.offset + each.text.length);
	if (!item) throw new Error(`Message ${at} ends before offset ${offset}.`);
	if (offset > item.offset) {
		const back = `[Its start and its neighbours: around "${referenceTo(ref, at, item.offset)}"]`;
		return { text: paragraphs(back, page(item, offset - item.offset, PAGE_TOKENS)), hasImages: false };
	}
	const position = items.indexOf(item);
	const shown = items.slice(Math.max(0, position - NEIGHBOURS), position + NEIGHBOURS + 1);
	return {
		text: paragraphs(...shown.map((each) => page(each, 0, each === item ? PAGE_TOKENS : NEIGHBOUR_TOKENS))),
		hasImages: inEntry.some(({ imageCount }) => imageCount > 0),
	};
}

function page(item: Item, start: number, budget: number): string {
	const text = head(item.text.slice(start), budget);
	const end = start + text.length;
	const more = `\n[More: around "${referenceTo(item.session, item.at, item.offset + end)}"]`;
	return quote(headingOf(item, start), text) + (end < item.text.length ? more : "");
}
