/** Gathers what a record carries from hop to hop: this session's facts on top of those that it arrived with. */
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { countsOf, type Facts } from "../../../shared/facts.ts";
import type { Session } from "../../../shared/session-file.ts";
import { callsOf, type Step, stepsOfEntries } from "../../../shared/steps.ts";
import { arrivalOf, importsOf } from "../../../shared/stored.ts";
import { changedFilesOf, readBy } from "../../../shared/touched-files.ts";
import { carriedSpeeches } from "./conversation/carried.ts";
import { speechesOf } from "./conversation-items.ts";
import type { Source } from "./section.ts";
import { collectCommands } from "./sections/commands.ts";
import { skillsIn } from "./sections/skills.ts";
import { foldersEntered } from "./shell.ts";
import { projectPath } from "./state.ts";
import { openTodos } from "./todos.ts";

/** More is carried than a record shows, so that one hop through a small model loses nothing for good. */
const CARRIED = { files: 500, sessions: 100, folders: 20, skills: 10, todos: 50 };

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
export function factsOfSteps(
	steps: Step[],
	cwd: string,
	earlier = NO_FACTS,
	referenceOf?: Source["referenceOf"],
): Facts {
	const calls = callsOf(steps);
	const modified = mergedPaths(changedFilesOf(steps), earlier.modified, cwd);
	const isModified = new Set(modified);
	return {
		...earlier,
		conversation: [...earlier.conversation, ...speechesOf(steps, referenceOf)],
		modified,
		read: mergedPaths(calls.flatMap(readBy).reverse(), earlier.read, cwd).filter((path) => !isModified.has(path)),
		commands: collectCommands(steps, earlier.commands),
		folders: mergedPaths(calls.flatMap(foldersEntered).reverse(), earlier.folders, cwd).slice(0, CARRIED.folders),
		skills: mergedPaths(skillsIn(steps).reverse(), earlier.skills, cwd).slice(0, CARRIED.skills),
		todos: (openTodos(steps) ?? earlier.todos).slice(0, CARRIED.todos),
	};
}

/** `steps` are those of `entries`, the branch. */
export function factsOfSession(
	session: Session,
	entries: SessionEntry[],
	steps: Step[],
	referenceOf: Source["referenceOf"],
): Facts {
	const cwd = session.header.cwd ?? "";
	const facts = factsOfSteps(steps, cwd, arrivalOf(entries)?.facts, referenceOf);
	const imports = new Map([...importsOf(entries), ...facts.imports].map((source) => [source.id, source]));
	return {
		...facts,
		modified: [...new Set([...facts.modified, ...mergedPaths(changedOffBranch(session, entries), [], cwd)])],
		lineage: [session.ref, ...facts.lineage].slice(0, CARRIED.sessions),
		imports: [...imports.values()].slice(0, CARRIED.sessions),
		startedAt: facts.startedAt || session.header.timestamp,
	};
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

/** The facts as they are stored, with a count of what no longer is. */
export function bounded(facts: Facts): Facts {
	const kept = {
		...facts,
		conversation: carriedSpeeches(facts.conversation),
		modified: facts.modified.slice(0, CARRIED.files),
		read: facts.read.slice(0, CARRIED.files),
	};
	const dropped = {
		words: facts.dropped.words + countsOf(facts).userMessages - countsOf(kept).userMessages,
		modified: facts.dropped.modified + facts.modified.length - kept.modified.length,
		read: facts.dropped.read + facts.read.length - kept.read.length,
	};
	return { ...kept, dropped };
}
