/**
 * A fresh session that replaces this one, and what every successor starts with. Nothing may throw during a switch, as
 * that would end the terminal UI.
 */

import { getCurrentSystemMessage } from "@earendil-works/pi-ai";
import type {
	CustomMessageEntry,
	ExtensionAPI,
	ExtensionCommandContext,
	SessionManager,
} from "@earendil-works/pi-coding-agent";
import { FORMAT_VERSION, type Message, RECORD_MESSAGE, type Stored, save } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { messageOf, tokens } from "../../shared/text/text.ts";
import { composeArrival, fitMessages, imageMessage } from "../brief/draft.ts";
import { nameOfSuccessor } from "../brief/journal.ts";
import { openMessagesOf } from "../brief/open-messages.ts";
import type { Delivery, Destination, Successor } from "../core/request.ts";
import { struckKeys } from "../record/struck.ts";
import { placeDraft } from "../successor/arrival.ts";

type SwitchOptions = NonNullable<Parameters<ExtensionCommandContext["switchSession"]>[1]>;
type SuccessorContext = Parameters<NonNullable<SwitchOptions["withSession"]>>[0];

/** The share of the room for open messages that unread ones get, however long the draft is. */
const LEAST_UNREAD_SHARE = 0.2;

export const VETOED = "another extension cancelled the switch";

export function newSession(pi: ExtensionAPI): Destination {
	return {
		audience: "successor",
		async deliver(delivery) {
			const { ctx, brief } = delivery;
			const parent = ctx.sessionManager;
			// pi names the successor's file only now.
			const off = pi.on("session_shutdown", ({ reason, targetSessionFile: path }) => {
				if (path && reason === "new") save(pi, "handoff-link", { id: brief.id, path, name: brief.name });
			});
			const { cancelled } = await ctx.newSession({
				parentSession: parent.getSessionFile(),
				setup: async (manager) => fillSuccessor(manager, parent, delivery),
				withSession: (next) => startSuccessor(next, delivery),
			});
			if (!cancelled) return;
			off();
			throw new Error(VETOED);
		},
	};
}

export function fillSuccessor(
	manager: SessionManager,
	parent: Successor["parent"],
	delivery: Delivery,
	isSide = false,
): void {
	const { record, images = [], unanswered, room = Number.MAX_SAFE_INTEGER } = delivery.brief;
	const composed = composeArrival(delivery.brief, [...unanswered, ...delivery.held()]);
	manager.appendSessionInfo(nameOfSuccessor(delivery.brief));
	const unread = isSide ? [] : unreadIn(parent, Math.max(room - tokens(composed.draft), room * LEAST_UNREAD_SHARE));
	const start = { ...composed, copies: unread.length, isSide };
	const arrival = delivery.prepareSuccessor({ manager, parent, arrival: start });
	// The parent's prompt is cached, and in the log it comes first also where this package is not installed.
	const prompt = getCurrentSystemMessage(parent.buildSessionProjection().messages);
	// pi takes a stored session's tools from its prompt, so that must not bring back what was left behind.
	const hasSameTools = arrival.setup.toolsOff?.length === start.setup.toolsOff?.length;
	if (prompt && !arrival.cwd && hasSameTools) manager.appendMessage(prompt);
	manager.appendCustomMessageEntry(RECORD_MESSAGE, withImages(record, images), true, arrival);
	// A saved brief that is reopened may hold what the user struck out of it the last time.
	const struck = struckKeys(parent.getBranch());
	const positions = (arrival.facts.keys ?? []).flatMap((key, at) => (struck.includes(key) ? at : []));
	const strike: Stored<"handoff-struck"> = { version: FORMAT_VERSION, id: arrival.id, positions, keys: struck };
	if (positions.length > 0) manager.appendCustomEntry("handoff-struck", strike);
	for (const { entry, text, images } of unread) {
		manager.appendCustomMessageEntry(entry.customType, withImages(text, images), entry.display, entry.details);
	}
}

/** These are read last of all, since one may have arrived while the parent shut down. */
function unreadIn(parent: Successor["parent"], room: number): (Message & { entry: CustomMessageEntry })[] {
	const unread = openMessagesOf(parent.getBranch()).unread.map(({ entry, message }) => ({
		...message,
		entry,
		text: maskAndStripEscapes(message.text),
	}));
	return fitMessages(unread, room);
}

function withImages(text: string, images: Message["images"]): CustomMessageEntry["content"] {
	return images.length > 0 ? [{ type: "text", text }, ...images] : text;
}

/** Puts the draft in the editor, or sends it. */
export async function startSuccessor(next: SuccessorContext, delivery: Delivery): Promise<void> {
	// A run that an extension has started is being stopped, and a draft sent into it would be lost.
	await delivery.ready();
	await next.waitForIdle();
	const messages = [...delivery.brief.unanswered, ...delivery.arrive(next)];
	const { draft } = composeArrival(delivery.brief, messages);
	const images = messages.flatMap((message) => message.images);
	const report = (error: unknown): void => tell(next, `The draft was not sent: ${messageOf(error)}`, "error");
	if (images.length > 0) next.sendMessage(imageMessage(images)).catch(report);
	if (!delivery.start) return placeDraft(next, draft);
	const run = next.sendUserMessage(draft, { deliverAs: "steer" }).catch((error) => {
		report(error);
		placeDraft(next, draft);
	});
	// `pi -p` exits unless every hop is awaited. Elsewhere that would keep every earlier session in memory.
	if (!next.hasUI) await run;
}
