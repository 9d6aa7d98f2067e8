/**
 * The reader as a turn of the session's own loop, where other extensions' redactions and headers apply. The tool
 * returns the excerpts, the next request is cut down to that result, and the reply then takes the result's place.
 */
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext, SessionBoundaryDraft } from "@earendil-works/pi-coding-agent";
import { standaloneRequest, startOwnTurn } from "../shared/own-turn.ts";
import { Cancelled, type Reply } from "../shared/reply.ts";
import type { AgentMessage } from "../shared/steps.ts";
import { clip, tokens } from "../shared/text.ts";
import { nextRound, promptFor, READER_ROLE, type Reading } from "./reader.ts";
import { ANSWERED_ENTRY } from "./view.ts";

/** Starts a result that only the reader should see. It is stored in session files, so it must not change. */
const FOR_READER = "For the reader only.\n";
const INTERRUPTED = "The lookup was interrupted. Ask again if you still need it.";

/** Has the next turn read `reading`, and returns the text of the tool's result. */
export type LoopReader = (ctx: ExtensionContext, callId: string, reading: Reading) => string;

export function createLoopReader(pi: ExtensionAPI): LoopReader {
	let callBeingRead: string | undefined;

	// A crash, a handoff or `/tree` can leave excerpts in the log that no answer has replaced.
	pi.on("context_with_system", ({ messages }) => ({
		messages: messages.map((message) =>
			isForReader(message) && message.toolCallId !== callBeingRead
				? { ...message, content: [{ type: "text", text: INTERRUPTED }] }
				: message,
		),
	}));

	function read(ctx: ExtensionContext, callId: string, reading: Reading, spent = 0): string {
		callBeingRead = callId;
		const keepFollowUpsWaiting = watchQueue(pi);
		const resultBecomes = (text: string): SessionBoundaryDraft[] => replaceResult(ctx, callId, text);

		async function entriesAfter(outcome: Reply | Error): Promise<SessionBoundaryDraft[]> {
			if (outcome instanceof Cancelled) throw outcome;
			if (outcome instanceof Error) return resultBecomes(reading.failed(outcome));
			const cost = spent + outcome.cost;
			const next = await nextRound(reading, outcome.text, ctx.signal);
			if (next) return resultBecomes(read(ctx, callId, next, cost));
			const footer = { type: "custom", customType: ANSWERED_ENTRY, data: { version: 1, cost } } as const;
			return [...resultBecomes(reading.answered(outcome.text)), footer];
		}

		startOwnTurn(pi, ctx, {
			request(messages, { scale }) {
				const result = messages.findLast((message) => isResultOf(callId, message));
				if (!result) return undefined;
				const material = contentText(result.content).replace(FOR_READER, "");
				return standaloneRequest(READER_ROLE, promptFor(reading, clip(material, tokens(material) * scale)));
			},
			async onEnd(outcome, _ctx, boundary) {
				callBeingRead = undefined;
				// Esc can also come during the second search.
				const entries = boundary && (await entriesAfter(outcome).catch(() => resultBecomes(INTERRUPTED)));
				const goesOn = boundary !== undefined && !ctx.signal?.aborted;
				keepFollowUpsWaiting(goesOn && ctx.hasPendingMessages());
				return { entries, continue: goesOn };
			},
		});
		return FOR_READER + reading.material(1);
	}
	return read;
}

type ToolResult = Extract<AgentMessage, { role: "toolResult" }>;

function isResultOf(callId: string, message: AgentMessage): message is ToolResult {
	return message.role === "toolResult" && message.toolCallId === callId;
}

function isForReader(message: AgentMessage): message is ToolResult {
	if (message.role !== "toolResult" || message.toolName !== "session_query") return false;
	return contentText(message.content).startsWith(FOR_READER);
}

function replaceResult(ctx: ExtensionContext, callId: string, text: string): SessionBoundaryDraft[] {
	const result = ctx.sessionManager
		.getBranch()
		.findLast((entry) => entry.type === "message" && isResultOf(callId, entry.message));
	return result
		? [{ type: "context_edit", targetId: result.id, replacement: { content: [{ type: "text", text }] } }]
		: [];
}

/**
 * pi takes a reply without tool calls for the end of the work, and would deliver the follow-ups that were queued while
 * the reader wrote. It does not while a steering message waits, so the returned function sends one if the user has not.
 */
function watchQueue(pi: ExtensionAPI): (hasQueue: boolean) => void {
	let isSteered = false;
	const stopWatching = pi.on("input", ({ streamingBehavior }) => {
		isSteered ||= streamingBehavior === "steer";
	});
	return (hasQueue) => {
		stopWatching();
		if (!hasQueue || isSteered) return;
		pi.sendMessage(
			{ customType: "session-query-done", content: "(Carry on.)", display: false },
			{ deliverAs: "steer" },
		);
	};
}
