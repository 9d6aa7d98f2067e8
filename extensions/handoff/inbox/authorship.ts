/**
 * Who wrote each user message. pi's log does not say, so a message that an extension sent, or that a prompt template
 * made, is marked as it is saved. Only the `input` event knows, and it comes earlier.
 */
import { contentText } from "@earendil-works/pi-ai";
import {
	type ExtensionAPI,
	type ExtensionContext,
	type InputEvent,
	parseSkillBlock,
} from "@earendil-works/pi-coding-agent";
import { FORMAT_VERSION, isDraft, type Message, SENDER_FIELD, type Sender } from "../../shared/session/stored.ts";
import { waitingArrival } from "../brief/journal.ts";

interface Input extends Pick<InputEvent, "text" | "streamingBehavior"> {
	byUser: boolean;
}

export class Authorship {
	/** A person's texts that this package is about to send on. Another extension may add to them on the way. */
	#vouched: string[] = [];
	/** Input that has not become a message yet, oldest first. */
	#pending: Input[] = [];

	vouchFor(text: string): void {
		this.#vouched.push(text);
	}

	/** A draft counts as the user's here. Its lines are told apart when the session is read. */
	isByUser({ source, text }: InputEvent, ctx: ExtensionContext): boolean {
		if (source !== "extension" || this.#vouched.some((each) => text.includes(each))) return true;
		return isDraft(text) && waitingArrival(ctx) !== undefined;
	}

	/** The terminal UI gives queued messages back as one text. This takes the extensions' out of it. */
	splitQueued(joined: string): Message[] {
		const theirs = this.#pending.filter(({ byUser, text }) => !byUser && joined.includes(text));
		const own = theirs.reduce((rest, { text }) => rest.replace(text, ""), joined).trim();
		this.#pending = this.#pending.filter(({ streamingBehavior }) => !streamingBehavior);
		const inputs = [...(own ? [{ text: own, byUser: true }] : []), ...theirs];
		return inputs.map(({ text, byUser }) => ({ text, images: [], byUser }));
	}

	/** Notes input that is on its way to the session. */
	expect({ text, streamingBehavior }: Omit<Input, "byUser">, byUser: boolean): void {
		this.#pending.push({ text, streamingBehavior, byUser });
		this.#vouched = this.#vouched.filter((each) => !text.includes(each));
	}

	markMessages(pi: ExtensionAPI): void {
		pi.on("message_end", ({ message }) => {
			const sender = message.role === "user" && this.#senderOf(contentText(message.content));
			return sender ? { message: { ...message, [SENDER_FIELD]: sender } } : undefined;
		});
		pi.on("agent_settled", (_event, ctx) => {
			if (!ctx.hasPendingMessages()) this.#pending = [];
		});
	}

	#senderOf(text: string): Sender | undefined {
		// In pi's order of delivery, follow-ups come last.
		const due =
			this.#pending.findLast(({ streamingBehavior }) => !streamingBehavior) ??
			this.#pending.find(({ streamingBehavior }) => streamingBehavior === "steer") ??
			this.#pending[0];
		// A later extension may have added to an input, or swallowed the one that is due. A template may hold any text.
		const within = due?.text.startsWith("/") ? undefined : this.#pending.find((each) => text.includes(each.text));
		const input = this.#pending.find((each) => each.text === text) ?? within ?? due;
		this.#pending = this.#pending.filter((each) => each !== input);
		if (!input) return undefined;
		if (!input.byUser) return { version: FORMAT_VERSION, by: "extension" };
		const isExpanded = input.text.startsWith("/") && !text.startsWith(input.text) && !parseSkillBlock(text);
		return isExpanded ? { version: FORMAT_VERSION, by: "template", typed: input.text } : undefined;
	}
}
