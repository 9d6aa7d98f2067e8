/** Everything this package writes into session logs. Each value carries a format version and is checked when read. */
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";
import { Value } from "typebox/value";

export const FORMAT_VERSION = 1;
/** The custom message that opens a successor. */
export const RECORD_MESSAGE = "handoff-record";
/** The custom message that holds an imported brief. */
export const IMPORT_MESSAGE = "handoff-import";
/** Starts the writer's turn when no run is going. It never reaches a model. */
export const TRIGGER_MESSAGE = "handoff-trigger";
export const PARENT_LABEL = "**Parent session:**";

const version = Type.Literal(FORMAT_VERSION);
const optionalText = Type.Optional(Type.String());
const strings = Type.Array(Type.String());

const SessionRef = Type.Object({ id: Type.String(), path: optionalText, name: optionalText });
export type SessionRef = Static<typeof SessionRef>;

const Message = Type.Object({
	text: Type.String(),
	images: Type.Array(Type.Object({ type: Type.Literal("image"), data: Type.String(), mimeType: Type.String() })),
	byUser: Type.Boolean(),
});
export type Message = Static<typeof Message>;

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
const Facts = Type.Object({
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

const briefFields = {
	version,
	id: Type.String(),
	goal: Type.String(),
	facts: Facts,
	/** `models` are `provider/id`: the one wanted, then the parent's in case that one has gone. */
	setup: Type.Object({ models: strings, level: Type.String(), tools: strings }),
	card: Type.Object({ contextTokens: Type.Number(), cost: Type.Number(), lastReply: Type.String() }),
};

const Brief = Type.Object({
	...briefFields,
	goalByUser: Type.Boolean(),
	record: Type.String(),
	notes: Type.String(),
	unanswered: Type.Array(Message),
});
export type Brief = Static<typeof Brief>;

/** `generated` holds the draft's lines that the user did not write. */
const Arrival = Type.Object({ ...briefFields, draft: Type.String(), generated: Type.String() });
export type Arrival = Static<typeof Arrival>;

const Import = Type.Object({ version, source: SessionRef, cost: Type.Number() });
export type Import = Static<typeof Import>;

/** `spent` is the relay's cost up to this entry. `ended` says why it is over. */
const Relay = Type.Object({
	version,
	task: Type.String(),
	step: Type.Number(),
	maxSteps: Type.Number(),
	spent: Type.Number(),
	maxCost: Type.Optional(Type.Number()),
	model: optionalText,
	ended: optionalText,
});
export type Relay = Static<typeof Relay>;

const SCHEMAS = {
	"handoff-brief": Brief,
	"handoff-held": Type.Object({ version, id: Type.String(), message: Message }),
	"handoff-returned": Type.Object({ version, id: Type.String() }),
	"handoff-link": Type.Object({ version, id: Type.String(), path: Type.String() }),
	"handoff-relay": Relay,
	[RECORD_MESSAGE]: Arrival,
	[IMPORT_MESSAGE]: Import,
};
export type StoredType = keyof typeof SCHEMAS;
export type Stored<T extends StoredType> = Static<(typeof SCHEMAS)[T]>;

export function checked<T extends StoredType>(type: T, data: unknown): Stored<T> | undefined {
	return Value.Check(SCHEMAS[type], data) ? (data as Stored<T>) : undefined;
}

/** The data of `entry`, if it is one of ours of that type. */
export function dataOf<T extends StoredType>(type: T, entry: SessionEntry): Stored<T> | undefined {
	if (entry.type === "custom" && entry.customType === type) return checked(type, entry.data);
	if (entry.type === "custom_message" && entry.customType === type) return checked(type, entry.details);
	return undefined;
}

export function allOf<T extends StoredType>(type: T, entries: SessionEntry[]): Stored<T>[] {
	return entries.map((entry) => dataOf(type, entry)).filter((data) => data !== undefined);
}

/** What a session arrived with, if a handoff opened it. */
export function arrivalOf(entries: SessionEntry[]): Arrival | undefined {
	return allOf(RECORD_MESSAGE, entries).at(-1);
}

/** Newest first. */
export function importsOf(entries: SessionEntry[]): SessionRef[] {
	return allOf(IMPORT_MESSAGE, entries)
		.map(({ source }) => source)
		.reverse();
}

export function locationOf({ path, id }: SessionRef): string {
	return path ?? `${id} (not saved)`;
}
