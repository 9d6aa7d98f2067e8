/**
 * A session as a flat list of steps, which is all that the record, the condenser and the search look at. What must
 * never travel is left out here, once: thinking, `!!` output and entries withdrawn by `context_edit`.
 */
import { contentText, type ImageContent, type ToolResultMessage, type UserMessage } from "@earendil-works/pi-ai";
import { type ContextEvent, type SessionEntry, sessionEntryToContextMessages } from "@earendil-works/pi-coding-agent";
import { splitDraft } from "./sent-draft.ts";
import {
	type Arrival,
	allOf,
	checked,
	dataOf,
	namesParent,
	RECORD_HEADING,
	RECORD_MESSAGE,
	SENDER_FIELD,
	TRIGGER_MESSAGE,
} from "./stored.ts";

export type AgentMessage = ContextEvent["messages"][number];

export interface Call {
	name: string;
	args: Record<string, unknown>;
	outcome: "ok" | "error" | "unfinished";
	/** The output. pi keeps only the error of a nested call. */
	text: string;
	/** Of a shell command that ran to its end, where pi recorded one. */
	exitCode?: number;
}

/**
 * `at` is the position of the step's entry. Calls and extensions' messages have an `id`, which is the same in the log and
 * in a request. A "user" step is a person's words, or lines of a draft that they changed if it `isEdit`; `stopped` says
 * that they aborted the run which it began. An "agent" step `isClosing` unless it comes with tool calls or was `interrupted`. An extension's
 * `source` is its custom message type, or else "extension" or "prompt template" for what those sent in the user's name.
 */
export type Step = { at: number; time: number; id?: string; text: string; images: ImageContent[] } & (
	| { kind: "user"; stopped: boolean; isEdit?: boolean }
	| { kind: "agent"; interrupted: boolean; isClosing: boolean }
	| ({ kind: "tool"; nested: Call[]; details?: unknown } & Call)
	| { kind: "summary"; source: "compaction" | "branch" | "record" | "notes" }
	| { kind: "extension"; source: string; isHidden?: boolean }
);
export type ToolStep = Extract<Step, { kind: "tool" }>;

/** The tool name given to commands that the user ran with `!`. */
export const USER_SHELL = "user shell";

export const EXIT_LINE = /Command exited with code (-?\d+)$/;

const SPLIT_TURN = "\n\n---\n\n**Turn Context (split turn):**\n\n";

const ABORTED_REPLY = { role: "assistant", content: [], stopReason: "aborted" } as unknown as AgentMessage;

export function stepsOfEntries(entries: SessionEntry[]): Step[] {
	const edits = new Map(entries.flatMap((entry) => (entry.type === "context_edit" ? [[entry.targetId, entry]] : [])));
	const returned = new Set(
		[...allOf("handoff-returned", entries), ...allOf("handoff-sent", entries)].map(({ id }) => id),
	);
	return stepsOfMessages(
		entries.map((entry): AgentMessage | undefined => {
			const held = dataOf("handoff-held", entry);
			if (held && !returned.has(held.id)) {
				return {
					role: "user",
					content: [{ type: "text", text: held.message.text }, ...held.message.images],
					timestamp: 0,
					...(!held.message.byUser && { [SENDER_FIELD]: { version: held.version, by: "extension" } }),
				};
			}
			if (dataOf("handoff-stopped", entry)) return ABORTED_REPLY;
			const arrival = entry.type === "compaction" && dataOf(RECORD_MESSAGE, entry);
			if (arrival) {
				const content = arrival.isSent ? entry.summary.slice(0, -arrival.draft.length).trimEnd() : entry.summary;
				const timestamp = Date.parse(entry.timestamp);
				return { role: "custom", customType: RECORD_MESSAGE, content, display: true, details: arrival, timestamp };
			}
			const message = sessionEntryToContextMessages(entry).at(-1);
			// The log has the record already.
			if (message?.role === "compactionSummary")
				return { ...message, summary: partsOf(message.summary).summary || message.summary };
			const edit = edits.get(entry.id);
			if (!edit || !message) return message;
			return edit.replacement ? ({ ...message, content: edit.replacement.content } as AgentMessage) : undefined;
		}),
	);
}

export function stepsOfMessages(messages: (AgentMessage | undefined)[]): Step[] {
	const steps: Step[] = [];
	const calls = new Map<string, ToolStep>();
	let arrival: Arrival | undefined;
	let awaitsDraft = false;
	let request: Extract<Step, { kind: "user" }> | undefined;
	for (const [at, message] of messages.entries()) {
		const where = { at, time: message?.timestamp ?? 0 };
		switch (message?.role) {
			case "user": {
				let text = contentText(message.content);
				const images = imagesIn(message.content);
				const sender = SENDER_FIELD in message ? checked(SENDER_FIELD, message[SENDER_FIELD]) : undefined;
				request = undefined;
				if (sender?.by === "extension") {
					steps.push({ kind: "extension", ...where, text, images, source: "extension" });
					break;
				}
				const expansion = sender && text;
				if (sender) text = sender.typed ?? "";
				else if (arrival && (awaitsDraft || namesParent(text))) {
					const draft = splitDraft(text, arrival);
					if (draft.generated)
						steps.push({ kind: "summary", ...where, text: draft.generated, images: [], source: "notes" });
					if (draft.edited)
						steps.push({ kind: "user", ...where, text: draft.edited, images: [], stopped: false, isEdit: true });
					text = draft.added;
				}
				awaitsDraft = false;
				request = { kind: "user", ...where, text, images, stopped: false };
				if (text.trim() || images.length > 0) steps.push(request);
				if (expansion)
					steps.push({ kind: "extension", ...where, text: expansion, images: [], source: "prompt template" });
				break;
			}
			case "assistant": {
				const text = contentText(message.content);
				const interrupted = message.stopReason === "aborted" || message.stopReason === "error";
				if (request) request.stopped = message.stopReason === "aborted";
				if (message.stopReason === "stop" || request?.stopped) request = undefined;
				const isClosing = !interrupted && [...message.content].every((block) => block.type !== "toolCall");
				if (text.trim()) steps.push({ kind: "agent", ...where, text, images: [], interrupted, isClosing });
				for (const block of interrupted ? [] : message.content) {
					if (block.type !== "toolCall") continue;
					const step = toolStep(where, block.id, block.name, block.arguments ?? {});
					calls.set(block.id, step);
					steps.push(step);
				}
				break;
			}
			case "toolResult": {
				const call = calls.get(message.toolCallId);
				const step = call ?? toolStep(where, message.toolCallId, message.toolName, {});
				if (!call) steps.push(step);
				const outcome = message.isError ? "error" : "ok";
				const [text, images] = [contentText(message.content), imagesIn(message.content)];
				Object.assign(step, where, { outcome, text, images, nested: nestedCalls(message), details: message.details });
				step.exitCode = exitCodeOf(step);
				break;
			}
			case "bashExecution": {
				if (message.excludeFromContext) break;
				const outcome = message.cancelled ? "unfinished" : message.exitCode ? "error" : "ok";
				const { command, output, exitCode } = message;
				steps.push({
					...toolStep(where, `${USER_SHELL} ${where.time}`, USER_SHELL, { command }),
					outcome,
					text: output,
					exitCode,
				});
				break;
			}
			case "custom": {
				const record = message.customType === RECORD_MESSAGE ? checked(RECORD_MESSAGE, message.details) : undefined;
				if (record) [arrival, awaitsDraft] = [record, !record.isSent];
				if (message.customType === TRIGGER_MESSAGE) break;
				const body = { ...where, text: contentText(message.content), images: imagesIn(message.content) };
				if (record) steps.push({ kind: "summary", source: "record", ...body });
				else {
					const { customType: source, display } = message;
					steps.push({ kind: "extension", source, id: `${source} ${where.time}`, isHidden: !display, ...body });
				}
				if (record?.isSent) steps.push({ kind: "summary", source: "notes", ...body, text: record.generated });
				break;
			}
			case "branchSummary":
				steps.push({ kind: "summary", ...where, text: message.summary, images: [], source: "branch" });
				break;
			case "compactionSummary": {
				const { record, summary } = partsOf(message.summary);
				if (record) steps.push({ kind: "summary", ...where, text: record, images: [], source: "record" });
				if (summary) steps.push({ kind: "summary", ...where, text: summary, images: [], source: "compaction" });
			}
		}
	}
	return steps;
}

/** When pi compacts the first run after a handoff in place, it repeats the record and adds its summary to that. */
function partsOf(text: string): { record?: string; summary: string } {
	if (!text.startsWith(RECORD_HEADING)) return { summary: text };
	const [record, ...summaries] = text.split(SPLIT_TURN);
	return { record, summary: summaries.join("\n\n") };
}

function toolStep(where: Pick<Step, "at" | "time">, id: string, name: string, args: Call["args"]): ToolStep {
	return { kind: "tool", ...where, id, name, args, outcome: "unfinished", text: "", images: [], nested: [] };
}

/** pi's shell tools report any code but 0 as an error that ends in this line. Other tools' results say nothing. */
function exitCodeOf({ name, outcome, text }: Call): number | undefined {
	if (name !== "bash" && name !== "powershell") return undefined;
	if (outcome === "ok") return 0;
	const code = text.slice(-40).match(EXIT_LINE)?.[1];
	return code === undefined ? undefined : Number(code);
}

function imagesIn(content: UserMessage["content"]): ImageContent[] {
	return typeof content === "string" ? [] : content.filter((block) => block.type === "image");
}

/** pi drops the arguments of a large nested call; codemode's own details still start with its path. */
function nestedCalls(result: ToolResultMessage): Call[] {
	const previews = (result.details as { calls?: { id?: string; args?: string }[] } | undefined)?.calls;
	return (result.nestedCalls?.calls ?? []).map((call) => {
		const preview = Array.isArray(previews) ? previews.find(({ id }) => id === call.id)?.args : undefined;
		const path = preview?.match(/"path":"((?:[^"\\]|\\.)*)"/)?.[1]?.replaceAll("\\\\", "\\");
		return { name: call.name, args: call.arguments ?? { path }, outcome: call.status, text: call.error ?? "" };
	});
}

export function isRecord(step: Step): boolean {
	return step.kind === "summary" && step.source === "record";
}

export function callsOf(steps: Step[]): Call[] {
	return steps.flatMap((step) => (step.kind === "tool" ? [step, ...step.nested] : []));
}

/** Who or what a step comes from, in a word or two. */
export function labelOf(step: Step): string {
	if (step.kind !== "tool") return step.kind;
	return step.outcome === "ok" ? step.name : `${step.name}, ${step.outcome === "error" ? "failed" : "unfinished"}`;
}

/** The command, path or query that a call is about. */
export function subjectOf({ args }: Call): string {
	return [args.command, args.path, ...Object.values(args)].find((value) => typeof value === "string") ?? "";
}

/** A step's whole text. Arguments are written out unescaped, so that code reads and matches as code. */
export function fullText(step: Step): string {
	if (step.kind !== "tool") return step.text;
	return [...argumentLines(step.args, ""), step.text].join("\n").trim();
}

export function argumentLines(value: unknown, name: string): string[] {
	if (typeof value !== "object" || value === null) return [`${name}: ${value}`];
	return Object.entries(value).flatMap(([key, inner]) => argumentLines(inner, Array.isArray(value) ? name : key));
}
