/** The text of tool calls that later work has not put out of date, in passages. */
import { resolve } from "node:path";
import { maskAndStripEscapes } from "../../../shared/mask.ts";
import { type Passage, passagesOf } from "../../../shared/ranking/passages.ts";
import { type Call, callsOf, fullText, type Step, subjectOf } from "../../../shared/steps.ts";
import { head, tokens } from "../../../shared/text.ts";
import { changedBy, editOf } from "../../../shared/touched-files.ts";
import { holdsFinding, isAsking, isRemark } from "./conversation-items.ts";
import { commandOf, habitsIn } from "./shell.ts";

/** How far back passages are taken from. It is about what a full context window holds, and it bounds the time. */
const SEARCHED_TOKENS = 200_000;
/** A shorter piece of replaced text could stand anywhere. */
const TELLING_LENGTH = 8;
/** A longer command, such as a script, is quoted like output. */
const LONG_SUBJECT_TOKENS = 60;
const PASSAGE_LENGTH = 400;

export interface Excerpt extends Passage {
	step: Step;
	/** The number of tool calls since. */
	age: number;
	/** Whether a later edit took some of this text out. Too slow to ask of every passage. */
	isReplaced: () => boolean;
}

/** What has happened after the step in hand. */
interface Later {
	cwd: string;
	habits: Set<string>;
	writtenAnew: Set<string>;
	edits: { file: string; removedLines: string[] }[];
}

/** Newest first, and masked. */
export function standingExcerpts(steps: Step[], cwd: string): Excerpt[] {
	const excerpts: Excerpt[] = [];
	const later: Later = { cwd, habits: new Set(), writtenAnew: new Set(), edits: [] };
	let [age, room] = [0, SEARCHED_TOKENS];
	for (const step of steps.toReversed()) {
		if (room < 1) break;
		const text = head(maskAndStripEscapes(standingText(step, later)), room);
		const file = step.kind === "tool" ? fileOf(step, later) : undefined;
		const editCount = later.edits.length;
		const isReplaced = (passage: string): boolean =>
			later.edits
				.slice(0, editCount)
				.some((edit) => (!file || edit.file === file) && edit.removedLines.some((line) => passage.includes(line)));
		for (const passage of passagesOf(text, PASSAGE_LENGTH)) {
			excerpts.push({ ...passage, step, age, isReplaced: () => isReplaced(passage.text) });
		}
		for (const call of callsOf([step])) note(call, later);
		room -= tokens(text);
		if (step.kind === "tool") age++;
	}
	return excerpts;
}

function standingText(step: Step, later: Later): string {
	if (step.kind === "agent") return isRemark(step) && !step.interrupted && holdsFinding(step) ? step.text : "";
	// Answers stand in the conversation, and a lookup holds the text of other sessions.
	if (step.kind !== "tool" || isAsking(step) || step.name === "session_query") return "";
	const habits = habitsOf(step);
	const wasRunAgain = habits.length > 0 && habits.every((habit) => later.habits.has(habit));
	if (wasRunAgain || later.writtenAnew.has(fileOf(step, later) ?? "")) return "";
	const { added } = editOf(step);
	// A failure that edits followed has probably been fixed.
	if (step.outcome !== "ok") return added || later.edits.length > 0 ? "" : step.text;
	return added || (tokens(subjectOf(step)) > LONG_SUBJECT_TOKENS ? fullText(step) : step.text);
}

function note(call: Call, later: Later): void {
	for (const habit of habitsOf(call)) later.habits.add(habit);
	const { removed, added } = editOf(call);
	const removedLines = removed
		.split("\n")
		.map((line) => line.trim())
		.filter((line) => line.length >= TELLING_LENGTH && !added.includes(line));
	for (const file of changedBy(call).map((path) => resolve(later.cwd, path))) {
		later.edits.push({ file, removedLines });
		if (call.name === "write") later.writtenAnew.add(file);
	}
}

function habitsOf(call: Call): string[] {
	return habitsIn(commandOf(call) ?? "").map(({ name }) => name);
}

function fileOf({ args }: Call, { cwd }: Later): string | undefined {
	return typeof args.path === "string" ? resolve(cwd, args.path) : undefined;
}
