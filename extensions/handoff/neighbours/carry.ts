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
			const rules = { ...KNOWN, ...readSettings(pi).carry };
			return (successor) => carry(successor, rules, destination.cwd !== undefined);
		},
	};
}

function carry({ manager, parent, arrival }: Successor, rules: Rules, isElsewhere: boolean): Partial<Arrival> {
	const branch = parent.getBranch();
	const ids = new Set(parent.getEntries().map(({ id }) => id));
	const theirs = branch.filter(
		(entry): entry is CustomEntry => entry.type === "custom" && !entry.customType.startsWith(OWN_PREFIX),
	);
	const copied = new Set<CustomEntry>();
	const left: CustomEntry[] = [];
	for (const [type, entries] of Map.groupBy(theirs, ({ customType }) => customType)) {
		const latest = entries.at(-1) as CustomEntry;
		const rule = Object.hasOwn(rules, type) ? rules[type] : undefined;
		if (isElsewhere || rule === "none" || (!rule && !isPortable(latest, ids))) left.push(latest);
		else for (const entry of rule === "all" ? entries : [latest]) copied.add(entry);
	}
	for (const entry of theirs) if (copied.has(entry)) manager.appendCustomEntry(entry.customType, entry.data);

	const carried = [...new Set([...copied].map(({ customType }) => customType))];
	const leftBehind = left.map(({ customType }) => customType);
	const todos = lastTodoResult(branch);
	if (todos && (isElsewhere || rules[TODO_TOOL] === "none")) leftBehind.push(TODO_TOOL);
	else if (todos) {
		// Extensions see the copy. The model must not: it is a result without a call.
		manager.appendContextEdit(manager.appendMessage({ ...todos, usage: undefined }), null);
		carried.push(TODO_TOOL);
	}

	const { setup } = arrival;
	// Another folder has its own settings for tools.
	if (isElsewhere) return { carried, leftBehind, setup: { ...setup, tools: [], toolsOff: [] } };
	const toolsOff = modeWasLeft(left, copied.size, setup.toolsOff ?? []) ? [] : setup.toolsOff;
	return { carried, leftBehind, setup: { ...setup, toolsOff } };
}

/** An entry that names others by their ids is only right in its own session. */
function isPortable({ data }: CustomEntry, ids: Set<string>): boolean {
	return sizeOf(data) <= MOST_BYTES && !stringsIn(data).some((text) => ids.has(text));
}

/** Under `--no-session`, pi has not checked that an entry can be written as JSON. */
function sizeOf(data: unknown): number {
	try {
		return Buffer.byteLength(JSON.stringify(data) ?? "");
	} catch {
		return Number.POSITIVE_INFINITY;
	}
}

/**
 * Tools that a mode turned off must not stay off without it, since nothing would turn them on again. The mode is taken
 * to be among the state left behind if that names one of those tools, or if there is no other state.
 */
function modeWasLeft(left: CustomEntry[], copiedCount: number, toolsOff: string[]): boolean {
	return left.some(({ data }) => copiedCount === 0 || stringsIn(data).some((text) => toolsOff.includes(text)));
}

function stringsIn(value: unknown, seen = new Set<object>()): string[] {
	if (typeof value === "string") return [value];
	if (typeof value !== "object" || value === null || seen.has(value)) return [];
	seen.add(value);
	return Object.entries(value).flatMap(([key, inner]) => [key, ...stringsIn(inner, seen)]);
}

function lastTodoResult(branch: SessionEntry[]): ToolResultMessage | undefined {
	return branch
		.flatMap((entry) => (entry.type === "message" && entry.message.role === "toolResult" ? entry.message : []))
		.findLast(({ toolName, isError }) => toolName === TODO_TOOL && !isError);
}
