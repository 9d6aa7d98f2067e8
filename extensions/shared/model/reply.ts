/** Whether a model's reply can be used, and the one policy for asking again. pi itself retries transient errors. */
import {
	type AssistantMessage,
	contentText,
	isContextOverflow,
	isRetryableAssistantError,
} from "@earendil-works/pi-ai";
import { tokens } from "../text/text.ts";
import { SHORT_THINK } from "./models.ts";

/** Requests for one reply, not counting pi's retries. */
const MAX_ATTEMPTS = 3;
/** Errors that pi does not retry, although they come from one bad reply: a provider's refusal, and Gemini's bad call. */
const BAD_REPLY_ERROR = /^refusal$|MALFORMED_FUNCTION_CALL/;

/** A usable reply, with what all the attempts at it cost. */
export interface Reply {
	text: string;
	cost: number;
}

/** What a reply has to be like. */
export interface Form {
	mostTokens: number;
	/** The part of a reply that was asked for, if it has one. */
	extract: (text: string) => string | undefined;
}
const ANY_TEXT: Form = { mostTokens: Number.POSITIVE_INFINITY, extract: (text) => text };

/** `remedy` is what may help: the same request again, or a shorter one. */
interface Fault {
	reason: string;
	remedy?: "again" | "shorter";
}

/** The reply's text, or what is wrong with it. */
function judge(reply: AssistantMessage, form: Form): string | Fault {
	if (reply.stopReason === "error" || reply.stopReason === "aborted") {
		const reason = reply.errorMessage ?? "the request failed";
		if (isContextOverflow(reply)) return { reason, remedy: "shorter" };
		return BAD_REPLY_ERROR.test(reply.rawStopReason ?? reason) ? { reason, remedy: "again" } : { reason };
	}
	const text = contentText(reply.content).trim();
	const isCut = reply.stopReason === "length";
	const wanted = form.extract(text);
	if (Math.max(isCut ? reply.usage.output : 0, tokens(wanted ?? "")) >= form.mostTokens) {
		return { reason: "the model wrote far more than its template allows", remedy: "again" };
	}
	if (isCut) return { reason: "the model's reply was cut off", remedy: "shorter" };
	if (reply.stopReason === "toolUse" || reply.content.some(({ type }) => type === "toolCall")) {
		return { reason: "the model called a tool instead of writing", remedy: "again" };
	}
	if (!text) return { reason: "the model's reply was empty", remedy: "again" };
	return wanted || { reason: "the model's reply did not follow the template", remedy: "again" };
}

/** The attempts at one reply. */
export class Attempts {
	readonly #form: Form;
	#badReplies = 0;
	#errors = 0;
	#scale = 1;
	#cost = 0;
	#hasThought = false;

	constructor(form: Form = ANY_TEXT) {
		this.#form = form;
	}

	/** One transient error does not count. Two do, since llama.cpp reports a request that it refuses as one. */
	get isRetry(): boolean {
		return this.#badReplies > 0 || this.#errors > 1;
	}

	/** The share of its usual size that the next request should have. */
	get scale(): number {
		return this.#scale;
	}

	/** Where the provider is to cut the next reply off. Some models think although they were told not to. */
	outputLimit(thinkingRoom: number): number {
		return this.#form.mostTokens + (thinkingRoom || (this.#hasThought ? SHORT_THINK : 0));
	}

	/** Counts a reply. An error means that asking again is no use. `hasFallback`: a retry would be another request. */
	take(reply: AssistantMessage, hasFallback = false): Reply | "retry" | NoUsableReply {
		this.#cost += reply.usage.cost.total;
		const verdict = judge(reply, this.#form);
		if (typeof verdict === "string") return { text: verdict, cost: this.#cost };
		if (reply.stopReason === "error") this.#errors++;
		this.#hasThought ||= reply.content[0]?.type === "thinking" || contentText(reply.content).startsWith("<");
		const remedy = verdict.remedy ?? (hasFallback && !isRetryableAssistantError(reply) ? "again" : undefined);
		if (!remedy || ++this.#badReplies >= MAX_ATTEMPTS) return new NoUsableReply(verdict.reason);
		if (remedy === "shorter") this.#scale /= 2;
		return "retry";
	}
}

/** The model or its provider is at fault, and not this machine. */
export class NoUsableReply extends Error {}

/** The user stopped something. It is reported as that, and never as a failure. */
export class Cancelled extends Error {}
