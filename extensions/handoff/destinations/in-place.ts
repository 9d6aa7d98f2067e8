/** The brief takes the place of this session's context, as a compaction's summary does. Nothing else changes. */

import {
	type ExtensionAPI,
	type ExtensionContext,
	type SessionEntry,
	sessionEntryToContextMessages,
} from "@earendil-works/pi-coding-agent";
import type { Message } from "../../shared/session/stored.ts";
import { paragraphs } from "../../shared/text/text.ts";
import { composeArrival, imageMessage } from "../brief/draft.ts";
import { waitingArrival } from "../brief/journal.ts";
import { openMessagesOf, withoutPending } from "../brief/open-messages.ts";
import { estimate } from "../core/compaction.ts";
import type { Delivery, Destination } from "../core/request.ts";
import { isInEditor, sendPrompt } from "../core/run.ts";
import { placeDraft } from "../successor/arrival.ts";
import { switchModel } from "../support/session-model.ts";

export function inPlace(pi: ExtensionAPI): Destination {
	/** Resolves to the messages that moved into the draft. If it `isSent`, the draft ends the summary. */
	async function replace(delivery: Delivery<ExtensionContext>, isSent: boolean): Promise<Message[]> {
		const { ctx, brief, swap } = delivery;
		const { record, images = [], unanswered, room = Infinity } = brief;
		const [model, earlierModel] = brief.setup.models;
		if (model && earlierModel) await switchModel(pi, ctx, model, brief.setup.level);

		const branch = withoutPending(ctx.sessionManager.getBranch(), brief.id, swap.withdrawn);
		const { keepFrom, unread } = openPart(branch, room);
		const moved = keepFrom ? (waitingArrival(ctx)?.unanswered ?? []) : [...unanswered, ...unread];
		const arrival = composeArrival({ ...brief, isHere: true }, [...moved, ...(isSent ? [] : delivery.held())]);

		// A summary is only text.
		const pictures = [...images, ...moved.flatMap((message) => message.images)];
		const options = swap.isPaused ? { triggerTurn: false } : undefined;
		const sendPictures = (): void => void (pictures.length > 0 && pi.sendMessage(imageMessage(pictures), options));
		if (isSent) sendPictures();
		await swap.replace(ctx, {
			summary: paragraphs(record, isSent && arrival.draft),
			details: { ...arrival, isSent },
			keepFrom,
		});
		if (!isSent) sendPictures();
		return moved;
	}

	return {
		audience: "here",
		deliverInRun: async (delivery) => void (await replace(delivery, true)),
		async deliver(delivery) {
			const { ctx, brief } = delivery;
			const moved = await replace(delivery, false);
			await delivery.ready();
			const held = delivery.arrive(ctx);
			const { draft } = composeArrival({ ...brief, isHere: true }, [...moved, ...held]);
			const images = held.flatMap((message) => message.images);
			if (images.length > 0) pi.sendMessage(imageMessage(images));
			// An editor is waiting for the answer to what it has sent.
			if (delivery.start || (isInEditor(ctx) && held.some(({ byUser }) => byUser))) await sendPrompt(pi, ctx, draft);
			else placeDraft(ctx, draft);
		},
	};
}

/** Messages that the agent has not answered stay as they are, if they fit. Otherwise they move into the draft. */
function openPart(branch: SessionEntry[], room: number): { keepFrom?: string; unread: Message[] } {
	const { unanswered, unread } = openMessagesOf(branch);
	const open = [...unanswered, ...unread].map(({ entry }) => entry);
	const first = branch.findIndex((entry) => open.includes(entry));
	// Input that an earlier handoff held is no message of pi's.
	const canStay = first >= 0 && open.every(({ type }) => type !== "custom");
	const fits = canStay && estimate(branch.slice(first).flatMap(sessionEntryToContextMessages)) <= room;
	return { keepFrom: fits ? branch[first]?.id : undefined, unread: unread.map(({ message }) => message) };
}
