/**
 * The data that this package reads back from session logs. Each value carries a format version and is checked when
 * read. Messages that are only text for the model are named where they are sent.
 */
import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";
import { Value } from "typebox/value";
import { Facts, SessionRef, upgradeFacts } from "./facts.ts";

export const FORMAT_VERSION = 3;
/** The field that is added to a user message which no person typed. pi saves it, and sends it to no provider. */
export const SENDER_FIELD = "handoffSender";
/** The custom message that opens a successor. A handoff in place has the same details in a compaction entry. */
export const RECORD_MESSAGE = "handoff-record";
/** The custom message that holds an imported brief. */
export const IMPORT_MESSAGE = "handoff-import";
/** Images of the messages in a draft. */
export const IMAGES_MESSAGE = "handoff-images";
/** Starts a turn of our own when no run is going. It never reaches a model as it stands. */
export const TRIGGER_MESSAGE = "handoff-trigger";
/** What the agent is told about a relay. */
export const RELAY_NOTICE_MESSAGE = "handoff-relay-notice";
/** How a record starts. A request has nothing else to tell one in place from a summary of pi's. */
export const RECORD_HEADING = "# Record of";
export const PARENT_LABEL = "**Parent session:**";
/** Stands for the line about the parent in the draft of a handoff in place. */
export const HERE_LABEL = "**Handed off in this session.**";

const version = Type.Literal(FORMAT_VERSION);
const optionalText = Type.Optional(Type.String());
const strings = Type.Array(Type.String());

const images = Type.Array(Type.Object({ type: Type.Literal("image"), data: Type.String(), mimeType: Type.String() }));

const Message = Type.Object({
	text: Type.String(),
	images,
	byUser: Type.Boolean(),
	/** Who sent it, if not the user. */
	source: optionalText,
	/** Opens it in the parent. */
	reference: optionalText,
});
export type Message = Static<typeof Message>;

/** Who wrote a user message, where that was not a person. `typed` is the command that a template replaced. */
const Sender = Type.Object({ version, by: Type.Enum(["extension", "template"]), typed: optionalText });
export type Sender = Static<typeof Sender>;

const briefFields = {
	version,
	id: Type.String(),
	goal: Type.String(),
	facts: Facts,
	/** The successor's name, and the part of it that the user chose. */
	name: optionalText,
	topic: optionalText,
	/** What a parent without a name goes by. */
	parentTitle: optionalText,
	/** The successor's folder, if it is not the parent's. */
	cwd: optionalText,
	/**
	 * `models` are `provider/id`: the one wanted, then the parent's in case that one has gone. `tools` are turned on and
	 * `toolsOff` off. Without that list, all others are off.
	 */
	setup: Type.Object({ models: strings, level: Type.String(), tools: strings, toolsOff: Type.Optional(strings) }),
	card: Type.Object({ contextTokens: Type.Number(), cost: Type.Number(), lastReply: Type.String() }),
};

const Brief = Type.Object({
	...briefFields,
	goalByUser: Type.Boolean(),
	record: Type.String(),
	notes: Type.String(),
	unanswered: Type.Array(Message),
	/** Those of the open request. */
	images: Type.Optional(images),
	/** The tokens that open messages may take. */
	room: Type.Optional(Type.Number()),
});
export type Brief = Static<typeof Brief>;

const Arrival = Type.Object({
	...briefFields,
	draft: Type.String(),
	/** The draft's lines that the user did not write. */
	generated: Type.String(),
	notes: optionalText,
	/** The messages at the draft's end, without their images. */
	unanswered: Type.Optional(Type.Array(Message)),
	/** How many of the parent's unread messages were copied to follow the record. */
	copies: Type.Optional(Type.Number()),
	/** The parent went on beside this session. */
	isSide: Type.Optional(Type.Boolean()),
	/** This is a side task in its parent's folder, or goes on with one. */
	sharesCheckout: Type.Optional(Type.Boolean()),
	/** The record took the place of this session's own context. */
	isHere: Type.Optional(Type.Boolean()),
	/** The run went on, so the draft ends the compaction's summary and no user message brings it. */
	isSent: Type.Optional(Type.Boolean()),
	/** The kinds of other extensions' state that came along, and those that did not. */
	carried: Type.Optional(strings),
	carriedInPart: Type.Optional(strings),
	leftBehind: Type.Optional(strings),
	/** The tools of `toolsOff` that a session usually has. */
	turnedOff: Type.Optional(strings),
});
export type Arrival = Static<typeof Arrival>;

const Link = Type.Object({
	version,
	id: Type.String(),
	path: Type.String(),
	name: optionalText,
	isSide: Type.Optional(Type.Boolean()),
});
export type Link = Static<typeof Link>;

/** An import comes from a Markdown `file`, or from a `source` session whose log ended at the entry `upTo`. */
const Import = Type.Object({
	version,
	source: Type.Optional(SessionRef),
	upTo: optionalText,
	file: optionalText,
	/** For the card: what the source goes by, and the start of its last reply. */
	title: optionalText,
	result: optionalText,
	/** The files that the source changed. */
	modified: Type.Optional(strings),
	cost: Type.Number(),
});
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
	/** Where the card of the handoff in place with this id is drawn. */
	"handoff-card": Type.Object({ version, id: Type.String() }),
	/** The successor has sent the draft of the brief with this id. */
	"handoff-sent": Type.Object({ version, id: Type.String() }),
	"handoff-link": Link,
	"handoff-relay": Relay,
	/** The user's thinking level, noted before it is lowered for one request. */
	"handoff-thinking": Type.Object({ version, level: Type.String() }),
	/** Another extension changed what `read` returned, so files are not to be copied from disk. */
	"handoff-read-altered": Type.Object({ version }),
	/** The entries that the user has struck out of the record of the handoff `id`, by position from 0 and by key. */
	"handoff-struck": Type.Object({
		version,
		id: Type.String(),
		positions: Type.Array(Type.Number()),
		keys: Type.Array(Type.String()),
	}),
	/** The user aborted a run, which pi did not log. */
	"handoff-stopped": Type.Object({ version }),
	/** The entries that other extensions wrote because of a turn for notes. */
	"handoff-notes-effects": Type.Object({ version, ids: strings }),
	/** A side task of this session's or an ancestor's. With `sessionId`, the user was told here to import that session. */
	"handoff-side-task": Type.Object({
		version,
		id: Type.String(),
		path: Type.String(),
		name: Type.String(),
		state: Type.Enum(["taken", "answered", "imported"]),
		sessionId: optionalText,
	}),
	[RECORD_MESSAGE]: Arrival,
	[IMPORT_MESSAGE]: Import,
	[SENDER_FIELD]: Sender,
};
export type StoredType = keyof typeof SCHEMAS;
export type Stored<T extends StoredType> = Static<(typeof SCHEMAS)[T]>;

export function checked<T extends StoredType>(type: T, data: unknown): Stored<T> | undefined {
	const current = upgraded(data);
	return Value.Check(SCHEMAS[type], current) ? (current as Stored<T>) : undefined;
}

/** Version 2 changed the facts. Otherwise each version has only added to the one before. */
function upgraded(data: unknown): unknown {
	if (typeof data !== "object" || data === null || !("version" in data)) return data;
	if (data.version === 2) return { ...data, version: FORMAT_VERSION };
	if (data.version !== 1) return data;
	return { ...data, version: FORMAT_VERSION, ...("facts" in data && { facts: upgradeFacts(data.facts) }) };
}

export function save<T extends StoredType>(pi: ExtensionAPI, type: T, data: Omit<Stored<T>, "version">): void {
	pi.appendEntry(type, { version: FORMAT_VERSION, ...data });
}

/** The data of `entry`, if it is one of ours of that type. */
export function dataOf<T extends StoredType>(type: T, entry: SessionEntry): Stored<T> | undefined {
	if (entry.type === "custom" && entry.customType === type) return checked(type, entry.data);
	if (entry.type === "custom_message" && entry.customType === type) return checked(type, entry.details);
	return entry.type === "compaction" && type === RECORD_MESSAGE ? checked(type, entry.details) : undefined;
}

export function allOf<T extends StoredType>(type: T, entries: SessionEntry[]): Stored<T>[] {
	return entries.map((entry) => dataOf(type, entry)).filter((data) => data !== undefined);
}

/** What the latest handoff brought, whether it opened the session or took place in it. */
export function arrivalOf(entries: SessionEntry[]): Arrival | undefined {
	return allOf(RECORD_MESSAGE, entries).at(-1);
}

/** The handoff that opened a session, whatever handoffs in place followed. */
export function openingOf(entries: SessionEntry[]): Arrival | undefined {
	return allOf(RECORD_MESSAGE, entries).find(({ isHere }) => !isHere);
}

/** Newest first. */
export function importsOf(entries: SessionEntry[]): SessionRef[] {
	return allOf(IMPORT_MESSAGE, entries)
		.flatMap(({ source }) => source ?? [])
		.reverse();
}

/** Every draft does, also after other extensions have added to it or redacted it. */
export function namesParent(text: string): boolean {
	return text.includes(PARENT_LABEL);
}

export function isDraft(text: string): boolean {
	return namesParent(text) || text.includes(HERE_LABEL);
}

export function locationOf({ path, id }: SessionRef): string {
	return path ?? `${id} (not saved)`;
}
