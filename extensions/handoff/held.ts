/** Input that arrives during a handoff. It is saved and shown, then goes to the successor or back to the user. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Message } from "../shared/stored.ts";
import { paragraphs, plain } from "../shared/text.ts";
import { save } from "./journal.ts";
import type { Host, Job } from "./state.ts";
import { showJob } from "./views/progress.ts";

export function hold(host: Host, job: Job, ctx: ExtensionContext, message: Message): void {
	job.held.push(message);
	if (host.state.phase === "crossing") return;
	save(host.pi, "handoff-held", { id: job.id, message });
	showJob(ctx, host.state);
}

/** Sends held messages on, now if a run will take them and otherwise once the dying run has settled. */
export function resend(pi: ExtensionAPI, job: Job, now: boolean): void {
	const off = now ? undefined : pi.on("agent_settled", send);
	if (now) send();

	function send(): void {
		off?.();
		save(pi, "handoff-returned", { id: job.id });
		for (const { text, images } of job.held)
			pi.sendUserMessage([{ type: "text", text }, ...images], { deliverAs: "steer" });
	}
}

export function returnToEditor(pi: ExtensionAPI, ctx: ExtensionContext, id: string, held: Message[]): void {
	const text = plain(paragraphs(...held.map((message) => message.text))).trim();
	// pi would run editor text that starts with either sign.
	ctx.ui.setEditorText(paragraphs(/^[!/]/.test(text) && "# Held during a handoff", text, ctx.ui.getEditorText()));
	const images = held.flatMap((message) => message.images);
	if (images.length > 0) pi.sendMessage(imageMessage(images), { deliverAs: "nextTurn" });
	save(pi, "handoff-returned", { id });
}

/** The editor holds only text, so images travel beside it. */
export function imageMessage(images: Message["images"]): Parameters<ExtensionAPI["sendMessage"]>[0] {
	const caption = { type: "text", text: "Images that the user attached to messages sent around a handoff:" } as const;
	return { customType: "handoff-images", content: [caption, ...images], display: true };
}
