/** Writing references into results, and opening them. */
import { referenceTo } from "../shared/reference.ts";
import { head, paragraphs } from "../shared/text.ts";
import type { Item, SessionIndex } from "./passages.ts";

const PAGE_TOKENS = 1500;
const NEIGHBOUR_TOKENS = 180;

/** A call's first passage starts with its arguments, so only later ones need its subject. */
export function heading(index: SessionIndex, item: Item, offset: number): string {
	const label = offset > 0 && item.subject ? `${item.label}: ${item.subject}` : item.label;
	return `[${referenceTo(index.ref, item.at, offset)} ${label}${item.abandoned ? ", on an abandoned branch" : ""}] `;
}

export function parseReference(text: string): { tag: string; at: number; offset: number } {
	const [, tag, at, offset = 0] = text.match(/^\s*\[?([\w.-]{1,6}):(\d+)(?:\+(\d+))?(?:[\s\]]|$)/) ?? [];
	if (!tag) throw new Error(`"${head(text, 20)}" is not a reference; those look like 3fe617:45.`);
	return { tag, at: Number(at), offset: Number(offset) };
}

/** One page of a message between the starts of its neighbours. A later page comes alone. */
export function around(index: SessionIndex, at: number, offset: number): string {
	const target = index.items.findIndex((item) => item.at === at);
	const item = index.items[target];
	if (!item) throw new Error(`Session ${index.ref.id} has no message ${at}.`);
	if (offset > 0 && offset >= item.text.length) throw new Error(`Message ${at} ends before offset ${offset}.`);

	function page(each: Item, from: number, budget: number): string {
		const text = head(each.text.slice(from), budget);
		const end = from + text.length;
		return `${heading(index, each, from)}${text}${end < each.text.length ? `\n[More: around "${referenceTo(index.ref, each.at, end)}"]` : ""}`;
	}
	const brief = (items: Item[]): string[] => (offset > 0 ? [] : items.map((each) => page(each, 0, NEIGHBOUR_TOKENS)));
	return paragraphs(
		offset > 0 && `[Its start and its neighbours: around "${referenceTo(index.ref, item.at, 0)}"]`,
		...brief(index.items.slice(Math.max(0, target - 2), target)),
		page(item, offset, PAGE_TOKENS),
		...brief(index.items.slice(target + 1, target + 3)),
	);
}
