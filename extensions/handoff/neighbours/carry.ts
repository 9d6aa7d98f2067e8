/**
 * Copies other extensions' state into a successor. A compaction keeps the session and so that state; most extensions
 * read theirs from the log when a session starts.
 */
import type { ToolResultMessage } from "@earendil-works/pi-ai";
import type { CustomEntry, ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import { readSettings, type Settings } from "../../shared/settings.ts";
import type { Arrival } from "../../shared/stored.ts";
import type { Participant, Successor } from "../core/request.ts";

type Rules = NonNullable<Settings["carry"]>;

const MOST_BYTES = 64 * 1024;
/** Todo lists keep their state in the details of this tool's last result. */
const TODO_TOOL = "todo";
const OWN_PREFIX = "handoff-";
const KNOWN: Rules = {
	// Each entry is a change to the one before.
	"codemode-store": "all",
	// pi-subagents would deliver the result a second time.
	"subagent-notify-pending": "none",
	// pi-goal counts its budget from the session's usage, so the loop would go on with a fresh one.
	"goal-state": "none",
};

export function carryState(pi: ExtensionAPI): Participant {
	return {
		beforeDelivery({ destination }) {
			const rules = readSettings(pi).carry ?? {};
			return (successor) => carry(successor, rules, destination.cwd !== undefined);
		},
	};
}

/** The entries that a successor of this session would get. */
export function stateToCarry(pi: ExtensionAPI, session: Successor["parent"]): CustomEntry[] {
	return sortState(session, readSettings(pi).carry ?? {}, false).copied;
}

/** `left` has the latest entry of each type that is not copied. */
function sortState(
	session: Successor["parent"],
	usersRules: Rules,
	isElsewhere: boolean,
): Record<"copied" | "left", CustomEntry[]> {
	const rules = { ...KNOWN, ...usersRules };
	const ids = new Set(session.getEntries().map(({ id }) => id));
	const theirs = session
		.getBranch()
		.filter((entry): entry is CustomEntry => entry.type === "custom" && !entry.customType.startsWith(OWN_PREFIX));
	const copied = new Set<CustomEntry>();
	const left: CustomEntry[] = [];
	for (const [type, entries] of Map.groupBy(theirs, ({ customType }) => customType)) {
		const latest = entries.at(-1) as CustomEntry;
		const rule = Object.hasOwn(rules, type) ? rules[type] : undefined;
		if (isElsewhere || rule === "none" || (!rule && !isPortable(latest, ids))) left.push(latest);
		else for (const entry of rule === "all" ? entries : [latest]) copied.add(entry);
	}
	return { copied: theirs.filter((entry) => copied.has(entry)), left };
}

function carry({ manager, parent, arrival }: Successor, rules: Rules, isElsewhere: boolean): Partial<Arrival> {
	const { copied, left } = sortState(parent, rules, isElsewhere);
	for (const { customType, data } of copied) manager.appendCustomEntry(customType, data);

	const carried = [...new Set(copied.map(({ customType }) => customType))];
	const leftBehind = left.map(({ customType }) => customType);
	const todos = lastTodoResult(parent.getBranch());
	if (todos && (isElsewhere || rules[TODO_TOOL] === "none")) leftBehind.push(TODO_TOOL);
	else if (todos) {
		// Extensions see the copy. The model must not: it is a result without a call.
		manager.appendContextEdit(manager.appendMessage({ ...todos, usage: undefined }), null);
		carried.push(TODO_TOOL);
	}

	const { setup } = arrival;
	// Another folder has its own settings for tools.
	if (isElsewhere) return { carried, leftBehind, setup: { ...setup, tools: [], toolsOff: [] } };
	// Tools that a mode turned off must not stay off without it, since nothing would turn them on again.
	const isModeLeft = left.some(
		({ customType, data }) => savesTools(data, setup) || (copied.length === 0 && rules[customType] === "none"),
	);
	return { carried, leftBehind, setup: isModeLeft ? { ...setup, toolsOff: [] } : setup };
}

/** An entry that names others by their ids is only right in its own session. */
function isPortable({ data }: CustomEntry, ids: Set<unknown>): boolean {
	return sizeOf(data) <= MOST_BYTES && !partsOf(data).some((part) => ids.has(part));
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

function lastTodoResult(branch: SessionEntry[]): ToolResultMessage | undefined {
	return branch
		.flatMap((entry) => (entry.type === "message" && entry.message.role === "toolResult" ? entry.message : []))
		.findLast(({ toolName, isError }) => toolName === TODO_TOOL && !isError);
}
