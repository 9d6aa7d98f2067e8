/** The text that waits in the successor's editor. It starts with a heading, so pi can never run it as `!` or `/`. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import {
	type Arrival,
	type Brief,
	HERE_LABEL,
	IMAGES_MESSAGE,
	type Message,
	PARENT_LABEL,
} from "../../shared/session/stored.ts";
import { quote } from "../../shared/text/quote.ts";
import { clip, paragraphs, plain, tokens } from "../../shared/text/text.ts";

export const DEFAULT_GOAL = "Continue the current work";
const MESSAGES_HEADING = "## Messages not answered yet";

export type CustomMessage = Parameters<ExtensionAPI["sendMessage"]>[0];

/**
 * What a brief brings to its reader's session. `generated` is the draft without the user's own lines, which is how a
 * later hop tells them apart.
 */
export function composeArrival(brief: Brief & Pick<Arrival, "isHere">, open: Message[]): Arrival {
	const { record: _record, images: _images, goalByUser, room = Infinity, ...common } = brief;
	const messages = fitMessages(open, room);
	const title = `# ${brief.goal}`;
	const body = paragraphs(brief.isHere ? HERE_LABEL : parentLine(brief), brief.notes);
	const notTheUsers = messages.filter(({ byUser }) => !byUser);
	return {
		...common,
		unanswered: messages.map((message) => ({ ...message, images: [] })),
		draft: plain(paragraphs(title, body, unansweredSection(messages))),
		generated: plain(paragraphs(!goalByUser && title, body, MESSAGES_HEADING, ...notTheUsers.map(labelled))),
	};
}

export function goalIn({ goal, generated }: Arrival): Pick<Brief, "goal" | "goalByUser"> {
	return { goal, goalByUser: !generated.startsWith("#") };
}

export function unansweredSection(messages: Message[]): string | false {
	return messages.length > 0 && paragraphs(MESSAGES_HEADING, ...messages.map(labelled));
}

function parentLine({ facts: { lineage } }: Pick<Brief, "facts">): string {
	const [parent] = lineage;
	return `${PARENT_LABEL} \`${parent?.path ?? parent?.id}\`${parent?.path ? "" : " (not saved)"}`;
}

function labelled({ text, byUser, source = "extension" }: Message): string {
	return byUser ? text : quote(`${source}, not the user`, text);
}

/** The editor holds only text, so images travel beside it. */
export function imageMessage(images: Message["images"]): CustomMessage {
	const caption = { type: "text", text: "Images attached to messages that were sent around a handoff:" } as const;
	return { customType: IMAGES_MESSAGE, content: [caption, ...images], display: true };
}

/** An extension's input as a labelled message, which joins the context and starts no run. */
export function extensionInput(message: Message): CustomMessage {
	const text = { type: "text", text: labelled(message) } as const;
	return { customType: "handoff-extension-input", content: [text, ...message.images], display: true };
}

/** Shortens the longest messages until all fit, and says where the rest of each is. */
export function fitMessages<T extends Message>(messages: T[], room: number): T[] {
	const sizes = messages.map(({ text }) => tokens(text)).sort((a, b) => a - b);
	let left = room;
	let limit = room;
	for (const [at, size] of sizes.entries()) {
		limit = left / (sizes.length - at);
		if (size > limit) break;
		left -= size;
	}
	return messages.map((message) => {
		if (tokens(message.text) <= limit) return message;
		const way = message.reference ? `around "${message.reference}" opens it` : "searches it";
		const note = `[This message was too long for the window. It is whole in the parent session: session_query ${way}.]`;
		return { ...message, text: `${clip(message.text, limit)}\n${note}` };
	});
}
