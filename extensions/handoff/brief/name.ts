/** A successor's name: its goal, led by the name that the user gave an earlier session of the chain. */
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { maskAndStripEscapes } from "../../shared/mask.ts";
import { arrivalOf, type Brief } from "../../shared/stored.ts";
import { oneLine } from "../../shared/text.ts";
import { DEFAULT_GOAL } from "./draft.ts";
import { linksOf } from "./journal.ts";

const GOAL_TOKENS = 25;
const TOPIC_TOKENS = 15;
const NUMBERED = / \((\d+)\)$/;

/** Release 0.1.0 stored no name. */
export function nameOfSuccessor({ name, goal }: Pick<Brief, "name" | "goal">): string {
	return name ?? oneLine(maskAndStripEscapes(goal), GOAL_TOKENS);
}

/** `topic` is the user's own name for the chain. A name that a relative has already is numbered. */
export function chooseName(
	goal: string,
	parentName: string | undefined,
	entries: SessionEntry[],
	file: string | undefined,
): Pick<Brief, "name" | "topic"> {
	const arrival = arrivalOf(entries);
	const parent = parentName && oneLine(maskAndStripEscapes(parentName), TOPIC_TOKENS + GOAL_TOKENS + 5);
	const isRenamed = parent && parent !== (arrival && nameOfSuccessor(arrival));
	const topic = isRenamed ? oneLine(parent, TOPIC_TOKENS) : arrival?.topic;
	const own = [topic, nameOfSuccessor({ goal })].filter(Boolean).join(": ");
	const base = goal === DEFAULT_GOAL && parent ? parent.replace(NUMBERED, "") : own;

	const relatives = [...(arrival?.facts.lineage ?? []), ...linksOf(entries, file), { name: parent }];
	const numbers = relatives.map(({ name = "" }) => {
		if (name === base) return 1;
		return name.replace(NUMBERED, "") === base ? Number(name.match(NUMBERED)?.[1]) : 0;
	});
	const highest = Math.max(...numbers);
	return { name: highest > 0 ? `${base} (${highest + 1})` : base, topic };
}
