/** What other extensions let the model see. A record must not bring back from the log or from disk what they hid. */
import { readFileSync, statSync } from "node:fs";
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import { absolutePath } from "../../shared/session/link.ts";
import { type AgentMessage, type Step, stepsOfMessages } from "../../shared/session/steps.ts";
import { allOf, arrivalOf, save } from "../../shared/session/stored.ts";

const MOST_COMPARED_BYTES = 2 ** 20;
/** What pi's `read` adds to a file that goes on. */
const READ_NOTICE = /(?:^|\n\n)\[[^\n]*\]$/;

/** The latest request, after every `context` handler. There is none yet in a session that was just opened. */
const requests = new WeakMap<ExtensionAPI, { messages: AgentMessage[]; time: number }>();

export function watchWhatIsSeen(pi: ExtensionAPI): void {
	// The latest request was made on another branch, so what it lacks of this one was not hidden.
	pi.on("session_tree", () => {
		const request = requests.get(pi);
		if (request) request.time = 0;
	});
	const reading = new Map<string, { path: string; since: number }>();
	pi.on("tool_execution_start", ({ toolName, toolCallId, args }, { cwd }) => {
		if (toolName === "read") reading.set(toolCallId, { path: absolutePath(`${args?.path}`, cwd), since: Date.now() });
	});
	pi.on("tool_execution_end", ({ toolCallId, result, isError }, { sessionManager }) => {
		const call = reading.get(toolCallId);
		reading.delete(toolCallId);
		if (!call || isError || !differsFromFile(contentText(result.content), call.path, call.since)) return;
		if (!isReadAltered(sessionManager.getEntries())) save(pi, "handoff-read-altered", {});
	});
}

/** Whether a read has given something else than its file held, in this session or in one before it. */
export function isReadAltered(entries: SessionEntry[]): boolean {
	return allOf("handoff-read-altered", entries).length > 0 || arrivalOf(entries)?.facts.isReadAltered === true;
}

function differsFromFile(read: string, path: string, since: number): boolean {
	try {
		const stats = statSync(path);
		// A call beside the read may have changed it.
		if (stats.ctimeMs >= since && stats.ctimeMs < Date.now() + 1) return false;
		const file = stats.isFile() && stats.size <= MOST_COMPARED_BYTES ? readFileSync(path, "utf8") : "\0";
		return !file.includes("\0") && !file.includes(read.replace(READ_NOTICE, "") || read);
	} catch {
		// pi found it under another spelling, or it has gone since.
		return false;
	}
}

/** Told of each request. A writer's own comes later in the order of hooks, and so replaces what was noted. */
export function noteRequest(pi: ExtensionAPI, messages: AgentMessage[]): void {
	requests.set(pi, { messages, time: Date.now() });
}

/**
 * The log's steps with each tool's output and each extension's message as the latest request had it. What that request
 * left out loses its text, and so does a later result of a tool whose last one was hidden. A step from before the
 * context keeps its text only if it `isLasting`.
 */
export function asSeen(
	pi: ExtensionAPI,
	steps: Step[],
	isLasting?: (step: Step) => boolean,
): { steps: Step[]; mayReadFiles: boolean } {
	const request = requests.get(pi);
	const isOwnRead = pi.getAllTools().some(({ name, sourceInfo }) => name === "read" && sourceInfo.source === "builtin");
	const seen = Map.groupBy(stepsOfMessages(request?.messages ?? []), ({ id }) => id);
	const hidden = new Set<string>();
	let mayReadFiles = isOwnRead;
	let isInContext = false;
	const shown = steps.flatMap((step): Step | [] => {
		const candidates = seen.get(step.id) ?? [];
		const twin = candidates.find(({ text }) => text === step.text) ?? (step.id ? candidates.at(-1) : undefined);
		// The same words may have been said before a compaction and after it.
		isInContext ||= step.id ? twin !== undefined : candidates.some(({ time }) => time === step.time);
		if (!request || !step.id || (!isInContext && isLasting?.(step))) return step;
		const source = step.kind === "tool" ? step.name : step.id.replace(/ \d+$/, "");
		const isLater = !twin && step.time > request.time;
		if (isLater ? !hidden.has(source) : twin?.text === step.text) {
			hidden.delete(source);
			return twin ? { ...twin, at: step.at } : step;
		}
		// What a compaction took away was never hidden, but nothing says that it would not have been.
		if (isInContext) hidden.add(source);
		if (isInContext && source === "read") mayReadFiles = false;
		if (step.kind !== "tool") return twin ? { ...twin, at: step.at } : [];
		return {
			...step,
			...twin,
			at: step.at,
			text: twin?.text ?? "",
			images: [],
			details: isInContext ? undefined : step.details,
		} as Step;
	});
	return { steps: shown, mayReadFiles };
}
