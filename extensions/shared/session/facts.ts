/** The stored part of a record, which crosses hops as data. Its texts are masked. */
import { type Static, Type } from "typebox";
import { Value } from "typebox/value";

const optionalText = Type.Optional(Type.String());
const strings = Type.Array(Type.String());

export const SessionRef = Type.Object({ id: Type.String(), path: optionalText, name: optionalText });
export type SessionRef = Static<typeof SessionRef>;

/**
 * One message of the conversation. A "proposal" is a reply from a turn that changed no file, so it holds findings or a
 * plan rather than a report of finished work. A "question" and its "answer" went through a tool that asks the user.
 * An "edit" holds the lines of an agent's notes that the user changed in a draft.
 * `detail` completes the label of its author, and `ref` is its reference for `session_query`. Unlike that, its `time` is
 * the same in a fork of the session.
 */
const ConversationItem = Type.Object({
	kind: Type.Enum(["user", "edit", "reply", "proposal", "question", "answer", "notes", "extension"]),
	text: Type.String(),
	detail: optionalText,
	ref: optionalText,
	time: Type.Optional(Type.Number()),
});
export type ConversationItem = Static<typeof ConversationItem>;

/** A command's latest run. `ending` is its exit code or the like, and `runs` how often it was run. */
const CommandRun = Type.Object({
	command: Type.String(),
	ending: Type.String(),
	output: Type.String(),
	runs: Type.Number(),
	ref: optionalText,
});
export type CommandRun = Static<typeof CommandRun>;

const sinceVersion1 = {
	modified: strings,
	read: strings,
	/** How many of the user's messages and of the files are no longer carried. */
	dropped: Type.Object({ words: Type.Number(), modified: Type.Number(), read: Type.Number() }),
	lineage: Type.Array(SessionRef),
	imports: Type.Array(SessionRef),
	startedAt: Type.String(),
};

/** The conversation and the commands run oldest first; files, folders, skills and sessions newest first. */
export const Facts = Type.Object({
	...sinceVersion1,
	conversation: Type.Array(ConversationItem),
	commands: Type.Array(CommandRun),
	/** Where commands were run, other than in the project's own folder. */
	folders: strings,
	skills: strings,
	todos: strings,
	/** Another extension changes what `read` returns. */
	isReadAltered: Type.Optional(Type.Boolean()),
	/** A key for each entry of the record, and the keys of those that the user struck out of earlier ones. */
	keys: Type.Optional(strings),
	struck: Type.Optional(strings),
	/** What the record's material is, most useful first. */
	kept: Type.Optional(Type.Array(Type.Object({ title: Type.String(), key: Type.String() }))),
});
export type Facts = Static<typeof Facts>;

const FactsVersion1 = Type.Object({
	...sinceVersion1,
	words: Type.Array(Type.Object({ text: Type.String(), asked: optionalText })),
	checks: Type.Array(Type.Object({ command: Type.String(), output: optionalText })),
});

/** Facts as format version 1 stored them, in today's shape. Nothing if they are damaged. */
export function upgradeFacts(old: unknown): Facts | undefined {
	if (!Value.Check(FactsVersion1, old)) return undefined;
	const { words, checks, ...unchanged } = old;
	return {
		...unchanged,
		conversation: words.flatMap(({ text, asked }): ConversationItem[] => [
			...(asked ? [{ kind: "question", text: asked } as const] : []),
			{ kind: "user", text },
		]),
		// Version 1 stored a guess at each outcome, which is not worth repeating.
		commands: checks.map(({ command, output = "" }) => ({ command, ending: "exit code unknown", output, runs: 1 })),
		folders: [],
		skills: [],
		todos: [],
	};
}

export function isUsers({ kind }: ConversationItem): boolean {
	return kind === "user" || kind === "edit" || kind === "answer";
}

/** What the card says of a record. Both counts include what was left out. */
export function countsOf({ conversation, modified, dropped }: Facts): { userMessages: number; changedFiles: number } {
	return {
		userMessages: conversation.filter(isUsers).length + dropped.words,
		changedFiles: modified.length + dropped.modified,
	};
}
