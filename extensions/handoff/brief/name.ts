/** A successor's name: what its work is, led by the name that the user gave an earlier session of the chain. */

import type { Session } from "../../shared/session/file.ts";
import { locate } from "../../shared/session/link.ts";
import { type Brief, openingOf } from "../../shared/session/stored.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { oneLine } from "../../shared/text/text.ts";
import { DEFAULT_GOAL } from "./draft.ts";
import { firstRequestIn, outlineOf } from "./family.ts";
import { GOAL_TOKENS, linksOf, nameOfSuccessor } from "./journal.ts";

const TOPIC_TOKENS = 15;
const SUBJECT_TOKENS = 7;
/** Other branches are looked for from this many hops back. */
const NEAR_ANCESTORS = 5;
const NUMBERED = / \((\d+)\)$/;
/** The templates ask for numbered steps at the end of the notes, the open request first. */
const FIRST_STEP = /^1[.)] +(.+)/gm;
const MARKUP = /`|\*\*|\.\s*$/g;

/**
 * `topic` is the user's own name for the chain. With no goal, the name is what the parent was about and the next step
 * in the notes. A name that a relative has already is numbered.
 */
export function chooseName(
	goal: string,
	notes: string,
	parent: Session,
): Pick<Brief, "name" | "topic" | "parentTitle"> {
	const opening = openingOf(parent.entries);
	const name = parent.ref.name && oneLine(maskAndStripEscapes(parent.ref.name), TOPIC_TOKENS + GOAL_TOKENS + 5);
	const isRenamed = name && name !== (opening && nameOfSuccessor(opening));
	const topic = isRenamed ? oneLine(name, TOPIC_TOKENS) : opening?.topic;
	const parentTitle = name ? undefined : firstRequestIn(parent.entries);

	let [lead, work] = [topic, goal];
	if (goal === DEFAULT_GOAL) {
		const subject = name?.replace(NUMBERED, "") || parentTitle;
		const step = [...notes.matchAll(FIRST_STEP)].at(-1)?.[1]?.replace(MARKUP, "");
		const shortSubject = subject && oneLine(subject.replace(/: .*|\.$/, ""), SUBJECT_TOKENS);
		[lead, work] = step ? [topic ?? shortSubject, step] : [undefined, subject ?? goal];
	}
	const base = [lead, nameOfSuccessor({ goal: work })].filter(Boolean).join(": ");

	const numbers = [name ?? "", ...namesOfRelatives(parent)].map((taken) => {
		if (taken === base) return 1;
		return taken.replace(NUMBERED, "") === base ? Number(taken.match(NUMBERED)?.[1]) : 0;
	});
	const highest = Math.max(...numbers);
	return { name: highest > 0 ? `${base} (${highest + 1})` : base, topic, parentTitle };
}

function namesOfRelatives({ ref, entries }: Session): string[] {
	const lineage = openingOf(entries)?.facts.lineage ?? [];
	const names = lineage.map(({ name }) => name);
	const ancestors = lineage.slice(0, NEAR_ANCESTORS).map(({ id, path }) => path && locate({ id, path }, ref.path));
	const files = new Set([ref.path, ...ancestors]);
	for (const file of files) {
		for (const link of linksOf(file === ref.path ? entries : (outlineOf(file) ?? []), file)) {
			names.push(link.name);
			files.add(link.path);
		}
	}
	return names.filter((name) => name !== undefined);
}
