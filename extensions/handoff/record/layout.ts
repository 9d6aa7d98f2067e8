/** What goes into a record, in the order in which it gets room. */
import type { Facts } from "../../shared/session/facts.ts";
import type { Step } from "../../shared/session/steps.ts";
import { addCommands, addLastCalls } from "./calls.ts";
import { addLastExchange, addPlansAndNotes, addReplies, addRequests, messagesOf } from "./conversation.ts";
import { itemsOf } from "./items.ts";
import { addNewest, addPicks, type MaterialSource } from "./material.ts";
import type { Page } from "./page.ts";
import type { Choice } from "./picks.ts";
import { addState, type State } from "./state.ts";

/** Shares for earlier replies. A writer can pick those that matter, so then they stop where the record is `fullAt`. */
const REPLIES = { most: 0.18, least: 0.04, fullAt: 0.36 };
/** No record reaches further back for its newest items. */
const MOST_STEPS = 1000;
/** What those get even beside a long conversation. */
const LEAST_NEWEST_SHARE = 0.2;

export interface Contents extends State, Pick<MaterialSource, "files" | "referenceOf"> {
	steps: Step[];
	/** Empty if nobody gave one. */
	goal: string;
	choice: Choice | undefined;
	/** Items that nobody has had the chance to pick fill the record up to this share of its budget. */
	fullAt: number;
}

/** Returns what the material is, most useful first. */
export function layOut(page: Page, contents: Contents): Facts["kept"] {
	const { steps, facts, cwd, goal, choice, fullAt, referenceOf } = contents;
	const conversation = messagesOf(facts.conversation);
	const lastExchange = addLastExchange(page, conversation);
	addState(page, contents);
	addRequests(page, conversation, facts.dropped.words);
	addPlansAndNotes(page, conversation, goal, lastExchange);
	const calls = addLastCalls(page, steps, referenceOf);

	const source = { ...contents, conversation };
	const repliesShare = Math.max(REPLIES.least, Math.min(REPLIES.most, choice ? REPLIES.fullAt - page.used : 1));
	const copies = addPicks(page, choice?.picks ?? [], source);
	addReplies(page, conversation, repliesShare);
	addCommands(page, facts.commands, [...calls.keys(), ...copies.map(({ step }) => step)]);
	const unseen = steps.slice(-MOST_STEPS).filter(({ time }) => !choice || time > choice.time);
	// The last calls have the short outputs whole already.
	const items = itemsOf(unseen, cwd).filter(({ step, file }) => file || !calls.get(step)?.isWhole);
	copies.push(...addNewest(page, items, source, Math.max(LEAST_NEWEST_SHARE, fullAt - page.used), copies.length));

	const copied = new Set(copies.flatMap(({ step, isWhole }) => (isWhole && step.id) || []));
	for (const [{ id = "" }, { entry }] of calls) {
		if (entry.text && copied.has(id))
			page.allow(1).whole({ ...entry, label: `${entry.label}, see Material`, text: "" });
	}
	return copies.map(({ title, key }) => ({ title, key }));
}
