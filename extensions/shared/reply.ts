/** Whether a model's reply can be used, and the one policy for asking again. pi itself retries transient errors. */
import { type AssistantMessage, contentText, isContextOverflow } from "@earendil-works/pi-ai";

/** Requests for one reply, not counting pi's retries. */
const MAX_ATTEMPTS = 3;
/** Errors that pi does not retry, although they come from one bad reply: a provider's refusal, and Gemini's bad call. */
const BAD_REPLY_ERROR = /^refusal$|MALFORMED_FUNCTION_CALL/;
/** A reply that is no more than an apology. Most providers report that as an ordinary stop. */
const REFUSAL =
	/^(sorry\b|i(['’]m| am) (sorry|unable|not able)|i (can['’]?t|cannot|won['’]t|apologi[sz]e))[^#]{0,400}$/i;

/** A usable reply, with what all the attempts at it cost. */
export interface Reply {
	text: string;
	cost: number;
}

/** `remedy` is what may help: the same request again, or a shorter one. */
interface Fault {
	reason: string;
	remedy?: "again" | "shorter";
}
export type Judge = (reply: AssistantMessage) => Fault | undefined;

export const faultOf: Judge = (reply) => {
	if (reply.stopReason === "error" || reply.stopReason === "aborted") {
		const reason = reply.errorMessage ?? "the request failed";
		if (isContextOverflow(reply)) return { reason, remedy: "shorter" };
		return BAD_REPLY_ERROR.test(reply.rawStopReason ?? reason) ? { reason, remedy: "again" } : { reason };
	}
	if (reply.stopReason === "length") return { reason: "the model's reply was cut off", remedy: "shorter" };
	if (reply.stopReason === "toolUse") return { reason: "the model called a tool instead of writing", remedy: "again" };
	return contentText(reply.content).trim() ? undefined : { reason: "the model's reply was empty", remedy: "again" };
};

/** Unlike an answer, notes are no use when the model says that it cannot write them. */
export const faultOfNotes: Judge = (reply) => {
	const isRefusal = REFUSAL.test(contentText(reply.content).trim());
	return faultOf(reply) ?? (isRefusal ? { reason: "the model refused", remedy: "again" } : undefined);
};

/** The attempts at one reply. */
export class Attempts {
	readonly #judge: Judge;
	#badReplies = 0;
	#scale = 1;
	#cost = 0;

	constructor(judge: Judge = faultOf) {
		this.#judge = judge;
	}

	get isRetry(): boolean {
		return this.#badReplies > 0;
	}

	/** The share of its usual size that the next request should have. */
	get scale(): number {
		return this.#scale;
	}

	/** Counts a reply. An error means that asking again is no use. */
	take(reply: AssistantMessage): Reply | "retry" | NoUsableReply {
		this.#cost += reply.usage.cost.total;
		const fault = this.#judge(reply);
		if (!fault) return { text: contentText(reply.content).trim(), cost: this.#cost };
		if (!fault.remedy || ++this.#badReplies >= MAX_ATTEMPTS) return new NoUsableReply(fault.reason);
		if (fault.remedy === "shorter") this.#scale /= 2;
		return "retry";
	}
}

/** The model or its provider is at fault, and not this machine. */
export class NoUsableReply extends Error {}

/** The user stopped something. It is reported as that, and never as a failure. */
export class Cancelled extends Error {}
