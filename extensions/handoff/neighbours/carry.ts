/**
 * Copies other extensions' state into a successor. A compaction keeps the session and so that state; most extensions
 * read theirs from the log when a session starts: from custom entries, or from the details of their tool's results.
 */
import { isDeepStrictEqual } from "node:util";
import type { ToolResultMessage } from "@earendil-works/pi-ai";
import type { CustomEntry, ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Arrival, allOf, save } from "../../shared/session/stored.ts";
import { readSettings, type Settings } from "../../shared/settings.ts";
import { sum } from "../../shared/text/text.ts";
import type { Plan, Successor } from "../core/request.ts";
import { othersTools, usualTools } from "./tools.ts";

type Rules = NonNullable<Settings["carry"]>;

const MOST_BYTES = 64 * 1024;
/** Todo lists keep all their state in this tool's last result. */
const TODO_TOOL = "todo";
const KNOWN: Rules = {
	// Each entry is a change to the one before, so the latest alone is of no use.
	"codemode-store": "all",
	// pi-subagents would deliver the result a second time.
	"subagent-notify-pending": "none",
	// pi-goal counts its budget from the session's usage, so the loop would go on with a fresh one.
	"goal-state": "none",
};

/** All that one extension keeps under a custom type or a tool's name, and the part of it that a successor gets. */
interface Kind<T> {
	name: string;
	all: T[];
	copied: T[];
}

/** What the handoff has to have noted before this file was loaded. */
export interface Watched {
	toolsAtStart: string[];
	/** The length of the log when the notes were begun. */
	beforeNotes: number;
}

/** Returns the function that fills the successor, by when the parent has shut down. */
export function carryState(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	plan: Plan,
	watched: Watched,
): (successor: Successor) => Partial<Arrival> {
	// The mark is saved, so that it also holds for a handoff that is resumed or started over.
	const ids = plan.writer === "agent" ? effectsIn(ctx.sessionManager.getEntries().slice(watched.beforeNotes)) : [];
	if (ids.length > 0) save(pi, "handoff-notes-effects", { ids });
	const rules = readSettings(pi).carry ?? {};
	const [tools, usual] = [othersTools(pi), usualTools(pi, ctx, watched.toolsAtStart)];
	return (successor) => {
		const carried = carry(successor, rules, tools, plan.destination.cwd !== undefined);
		return { ...carried, turnedOff: carried.setup?.toolsOff?.filter((name) => usual.includes(name)) };
	};
}

/** The entries that a successor of this session would get. */
export function stateToCarry(pi: ExtensionAPI, session: Successor["parent"]): CustomEntry[] {
	return copiedInOrder(session.getBranch(), kindsOfEntries(session, readSettings(pi).carry ?? {}));
}

function carry(successor: Successor, rules: Rules, tools: string[], isElsewhere: boolean): Partial<Arrival> {
	const { manager, parent, arrival } = successor;
	const { setup } = arrival;
	const entries = kindsOfEntries(parent, rules);
	const results = kindsOfResults(parent.getBranch(), rules, tools);
	const kinds = [...entries, ...results];
	// Another folder has its own state, and its own settings for tools.
	if (isElsewhere) return { carried: [], leftBehind: namesOf(kinds), setup: { ...setup, tools: [], toolsOff: [] } };

	for (const { customType, data } of copiedInOrder(parent.getBranch(), entries)) {
		manager.appendCustomEntry(customType, data);
	}
	for (const result of results.flatMap(({ copied }) => copied)) {
		// Extensions see the copy. The model must not: it is a result without a call.
		manager.appendContextEdit(manager.appendMessage({ ...result, usage: undefined }), null);
	}

	// Tools that a mode turned off must not stay off without it.
	const isAllLeft = entries.every(isLeft);
	const isModeLeft = entries
		.filter(isLeft)
		.some(({ name, all }) => savesTools(all.at(-1)?.data, setup) || (isAllLeft && rules[name] === "none"));
	return {
		carried: namesOf(kinds.filter(({ all, copied }) => copied.length === all.length)),
		carriedInPart: namesOf(kinds.filter((kind) => !isLeft(kind) && kind.copied.length < kind.all.length)),
		leftBehind: namesOf(kinds.filter(isLeft)),
		setup: isModeLeft ? { ...setup, toolsOff: [] } : setup,
	};
}

function kindsOfEntries(session: Successor["parent"], usersRules: Rules): Kind<CustomEntry>[] {
	const rules = { ...KNOWN, ...usersRules };
	const ids = new Set<unknown>(session.getEntries().map(({ id }) => id));
	/** An entry that names others by their ids is only right in its own session. */
	const canTravel = (entries: CustomEntry[]): boolean =>
		sum(entries.map(({ data }) => sizeOf(data))) <= MOST_BYTES &&
		entries.every(({ data }) => !partsOf(data).some((part) => ids.has(part)));
	return [...Map.groupBy(stateBeforeNotes(session.getBranch()), ({ customType }) => customType)].map(([name, all]) => ({
		name,
		all,
		copied: byRule(rules, name, all) ?? [all, all.slice(-1)].find(canTravel) ?? [],
	}));
}

/** What was saved while a reply was on its way has another cause, such as a command that the user typed. */
function effectsIn(entries: SessionEntry[]): string[] {
	let effects: CustomEntry[] = [];
	for (const entry of entries) {
		if (isOthersState(entry)) effects.push(entry);
		if (entry.type !== "message" || entry.message.role !== "assistant") continue;
		effects = effects.filter(({ timestamp }) => Date.parse(timestamp) <= entry.message.timestamp);
	}
	return effects.map(({ id }) => id);
}

/**
 * To other extensions the turn for the notes is the user's next prompt, and some then drop a plan that was ready. So a
 * successor gets their entries as they stood before that turn, unless the user has gone on in this session since.
 */
function stateBeforeNotes(branch: SessionEntry[]): CustomEntry[] {
	const lastPrompt = branch.findLastIndex((entry) => entry.type === "message" && entry.message.role === "user");
	const effects = new Set(allOf("handoff-notes-effects", branch.slice(lastPrompt + 1)).flatMap(({ ids }) => ids));
	const latest = new Map<string, CustomEntry>();
	return branch.filter(isOthersState).filter((entry) => {
		const previous = latest.get(entry.customType);
		latest.set(entry.customType, entry);
		// Many extensions save their state once more when the session shuts down.
		if (previous && effects.has(previous.id) && isDeepStrictEqual(previous.data, entry.data)) effects.add(entry.id);
		return !effects.has(entry.id);
	});
}

function isOthersState(entry: SessionEntry): entry is CustomEntry {
	return entry.type === "custom" && !entry.customType.startsWith("handoff-");
}

/** Nothing tells a tool's state from what it merely displays, so results are copied only by a rule. */
function kindsOfResults(branch: SessionEntry[], rules: Rules, tools: string[]): Kind<ToolResultMessage>[] {
	const results = branch
		.flatMap((entry) => (entry.type === "message" && entry.message.role === "toolResult" ? entry.message : []))
		.filter(({ toolName }) => toolName === TODO_TOOL || tools.includes(toolName))
		.filter(({ isError, details }) => !isError && Object.keys(details ?? {}).length > 0);
	return [...Map.groupBy(results, ({ toolName }) => toolName)].map(([name, found]) => {
		const all = name === TODO_TOOL ? found.slice(-1) : found;
		return { name, all, copied: byRule({ [TODO_TOOL]: "all", ...rules }, name, all) ?? [] };
	});
}

function byRule<T>(rules: Rules, name: string, all: T[]): T[] | undefined {
	const rule = Object.hasOwn(rules, name) ? rules[name] : undefined;
	return rule && { all, latest: all.slice(-1), none: [] }[rule];
}

function copiedInOrder(branch: SessionEntry[], kinds: Kind<CustomEntry>[]): CustomEntry[] {
	const copied = new Set<SessionEntry>(kinds.flatMap((kind) => kind.copied));
	return branch.filter((entry): entry is CustomEntry => copied.has(entry));
}

function isLeft({ copied }: Kind<unknown>): boolean {
	return copied.length === 0;
}

function namesOf(kinds: Kind<unknown>[]): string[] {
	return [...new Set(kinds.map(({ name }) => name))];
}

/** Under `--no-session`, pi has not checked that an entry can be written as JSON. */
function sizeOf(data: unknown): number {
	try {
		return Buffer.byteLength(JSON.stringify(data) ?? "");
	} catch {
		return Number.POSITIVE_INFINITY;
	}
}

/** Whether `data` holds the list of tools that a mode goes back to: some that are on now, and some that are off. */
function savesTools(data: unknown, { tools, toolsOff = [] }: Arrival["setup"]): boolean {
	return partsOf(data).some(
		(part) => Array.isArray(part) && [tools, toolsOff].every((names) => names.some((name) => part.includes(name))),
	);
}

/** The value, and every key and value within it. */
function partsOf(value: unknown, seen = new Set<object>()): unknown[] {
	if (typeof value !== "object" || value === null) return [value];
	if (seen.has(value)) return [];
	seen.add(value);
	return [value, ...Object.entries(value).flatMap(([key, inner]) => [key, ...partsOf(inner, seen)])];
}
