/** Gathers what a record carries from hop to hop: this session's facts on top of those that it arrived with. */

import { parseSkillBlock, type SessionEntry } from "@earendil-works/pi-coding-agent";
import { countsOf, type Facts } from "../../shared/session/facts.ts";
import type { Session } from "../../shared/session/file.ts";
import { type Call, callsOf, isRecord, type Step, stepsOfEntries } from "../../shared/session/steps.ts";
import { allOf, arrivalOf, IMPORT_MESSAGE, importsOf, openingOf } from "../../shared/session/stored.ts";
import { changedFilesOf, projectPath, readBy } from "../../shared/session/touched-files.ts";
import { commandOf, commandsOf } from "./calls.ts";
import { carriedConversation } from "./conversation.ts";
import { conversationOf } from "./conversation-items.ts";
import type { ReferenceOf } from "./page.ts";
import { isReadAltered } from "./seen.ts";
import { openTodos } from "./todos.ts";

/** More is carried than a record shows, so that one hop through a small model loses nothing for good. */
const CARRIED = { files: 500, sessions: 100, folders: 20, skills: 10, todos: 50 };
const SKILL_FILE = /(?:^|[/\\])(?:SKILL|skills[/\\][^/\\]+)\.md$/;
/** What follows in a longer command is data. */
const LONGEST_COMMAND = 4000;

const NO_FACTS: Facts = {
	conversation: [],
	modified: [],
	read: [],
	dropped: { words: 0, modified: 0, read: 0 },
	commands: [],
	folders: [],
	skills: [],
	todos: [],
	lineage: [],
	imports: [],
	startedAt: "",
};

/** What steps alone tell. */
export function factsOfSteps(steps: Step[], cwd: string, referenceOf: ReferenceOf, earlier = NO_FACTS): Facts {
	const calls = callsOf(steps);
	const folders = calls.flatMap((call) => [call.args.cwd, ...argumentsOf("cd|git -C", call)]);
	const merged = (oldestFirst: unknown[], older: string[]): string[] =>
		mergedPaths(oldestFirst.filter((path) => typeof path === "string").reverse(), older, cwd);
	const modified = mergedPaths(changedFilesOf(steps), earlier.modified, cwd);
	return {
		...earlier,
		conversation: [...earlier.conversation, ...conversationOf(steps, referenceOf)],
		modified,
		read: without(modified, merged(calls.flatMap(readBy), earlier.read)),
		// What other extensions would hide of older output is no longer known, but the last record had it as it was seen.
		commands: commandsOf(sinceRecord(steps), earlier.commands, referenceOf),
		folders: merged(folders, earlier.folders).slice(0, CARRIED.folders),
		skills: merged(steps.flatMap(skillsIn), earlier.skills).slice(0, CARRIED.skills),
		todos: (openTodos(steps) ?? earlier.todos).slice(0, CARRIED.todos),
	};
}

/** `steps` are those of `entries`, the branch. */
export function factsOfSession(
	session: Session,
	entries: SessionEntry[],
	steps: Step[],
	referenceOf: ReferenceOf,
): Facts {
	const cwd = session.header.cwd ?? "";
	// A handoff in place leaves the log whole, so its facts are among the steps.
	const earlier = { ...(openingOf(entries)?.facts ?? NO_FACTS), commands: arrivalOf(entries)?.facts.commands ?? [] };
	const facts = factsOfSteps(steps, cwd, referenceOf, earlier);
	const imports = new Map([...importsOf(entries), ...facts.imports].map((source) => [source.id, source]));
	const imported = allOf(IMPORT_MESSAGE, entries).flatMap(({ modified = [] }) => modified);
	const others = mergedPaths([...imported, ...changedOffBranch(session, entries)], [], cwd);
	const modified = [...new Set([...facts.modified, ...others])];
	return {
		...facts,
		modified,
		read: without(modified, facts.read),
		imports: [...imports.values()].slice(0, CARRIED.sessions),
		isReadAltered: isReadAltered(session.entries) || undefined,
		startedAt: facts.startedAt || session.header.timestamp,
	};
}

/** From the latest record on, which stands for all that came before it. */
export function sinceRecord(steps: Step[]): Step[] {
	return steps.slice(Math.max(0, steps.findLastIndex(isRecord)));
}

/** The first argument of each of these programs in a shell command. */
function argumentsOf(programs: string, call: Call): string[] {
	const start = new RegExp(`(?:^|[;&(\\n]) *(?:${programs}) +("[^"]*"|'[^']*'|[^\\s;&|)]+)`, "g");
	const command = commandOf(call)?.slice(0, LONGEST_COMMAND) ?? "";
	return Array.from(command.matchAll(start), ([, argument = ""]) => argument.replace(/["']/g, ""));
}

/** A skill that the user invoked, or those that the agent read. */
function skillsIn(step: Step): string[] {
	if (step.kind !== "tool") return [parseSkillBlock(step.text)?.location ?? []].flat();
	return [...callsOf([step]).flatMap(readBy), ...argumentsOf("cat", step)].filter((path) => SKILL_FILE.test(path));
}

/** `/tree` leaves a branch of the conversation, but not its changes on disk. A fork keeps only the branch's summary. */
function changedOffBranch(session: Session, branch: SessionEntry[]): string[] {
	const ids = new Set(branch.map(({ id }) => id));
	const summarised = branch.flatMap((entry) => {
		const details = entry.type === "branch_summary" ? (entry.details as { modifiedFiles?: unknown } | null) : null;
		return [details?.modifiedFiles].flat().filter((path) => typeof path === "string");
	});
	return [...changedFilesOf(stepsOfEntries(session.entries.filter(({ id }) => !ids.has(id)))), ...summarised];
}

function mergedPaths(newer: string[], older: string[], cwd: string): string[] {
	return [...new Set([...[...new Set(newer)].map((path) => projectPath(path, cwd)), ...older])];
}

function without(unwanted: string[], paths: string[]): string[] {
	const isUnwanted = new Set(unwanted);
	return paths.filter((path) => !isUnwanted.has(path));
}

/** The facts as they are stored, with a count of what no longer is. */
export function bounded(facts: Facts): Facts {
	const kept = {
		...facts,
		conversation: carriedConversation(facts.conversation),
		modified: facts.modified.slice(0, CARRIED.files),
		read: facts.read.slice(0, CARRIED.files),
		lineage: facts.lineage.slice(0, CARRIED.sessions),
	};
	const dropped = {
		words: facts.dropped.words + countsOf(facts).userMessages - countsOf(kept).userMessages,
		modified: facts.dropped.modified + facts.modified.length - kept.modified.length,
		read: facts.dropped.read + facts.read.length - kept.read.length,
	};
	return { ...kept, dropped };
}
