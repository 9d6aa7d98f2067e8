/** Whether a model's reply can be used as text. */
import { type AssistantMessage, contentText, isContextOverflow } from "@earendil-works/pi-ai";

/** Requests per reply, not counting pi's retries of transient errors. */
export const MAX_ATTEMPTS = 3;

const REFUSAL =
	/^(sorry\b|i(['’]m| am) (sorry|unable|not able)|i (can['’]?t|cannot|won['’]t|apologi[sz]e))[^#]{0,400}$/i;

/** `retry` says that asking again, with less context, may help. */
export function faultOf(reply: AssistantMessage): { reason: string; retry: boolean } | undefined {
	if (reply.stopReason === "error" || reply.stopReason === "aborted") {
		const retry = isContextOverflow(reply) || reply.rawStopReason === "refusal";
		return { reason: reply.errorMessage ?? "the request failed", retry };
	}
	if (reply.stopReason === "length") return { reason: "the model's reply was cut off", retry: true };
	if (reply.stopReason === "toolUse") return { reason: "the model called a tool instead of writing", retry: true };
	return contentText(reply.content).trim() ? undefined : { reason: "the model's reply was empty", retry: true };
}

/** As `faultOf`, for notes: unlike an answer, they are no use when the model says that it cannot write them. */
export function faultOfNotes(reply: AssistantMessage): ReturnType<typeof faultOf> {
	const refused = REFUSAL.test(contentText(reply.content).trim());
	return faultOf(reply) ?? (refused ? { reason: "the model refused", retry: true } : undefined);
}
