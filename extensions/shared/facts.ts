/** The stored part of a record, which crosses hops as data. */
import { type Static, Type } from "typebox";
import { Value } from "typebox/value";

const optionalText = Type.Optional(Type.String());
const strings = Type.Array(Type.String());

export const SessionRef = Type.Object({ id: Type.String(), path: optionalText, name: optionalText });
export type SessionRef = Static<typeof SessionRef>;

/** One thing the user said, with the agent's question if it makes no sense alone. */
const Saying = Type.Object({ text: Type.String(), asked: optionalText });
export type Saying = Static<typeof Saying>;

const Check = Type.Object({
	command: Type.String(),
	outcome: Type.String(),
	output: optionalText,
	stale: Type.Boolean(),
});
export type Check = Static<typeof Check>;

/** The part of a record that crosses hops. Words and checks run oldest first; files and sessions newest first. */
export const Facts = Type.Object({
	words: Type.Array(Saying),
	modified: strings,
	read: strings,
	dropped: Type.Object({ words: Type.Number(), modified: Type.Number(), read: Type.Number() }),
	checks: Type.Array(Check),
	lineage: Type.Array(SessionRef),
	imports: Type.Array(SessionRef),
	startedAt: Type.String(),
});
export type Facts = Static<typeof Facts>;

/** Facts as format version 1 stored them, in today's shape. Nothing if they are damaged. */
export function upgradeFacts(old: unknown): Facts | undefined {
	return Value.Check(Facts, old) ? old : undefined;
}

/** What the card says of a record. Both counts include what was left out. */
export function countsOf({ words, modified, dropped }: Facts): { userMessages: number; changedFiles: number } {
	return { userMessages: words.length + dropped.words, changedFiles: modified.length + dropped.modified };
}
