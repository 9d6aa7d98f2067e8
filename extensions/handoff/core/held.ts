/** Input that arrives during a handoff. It is saved and shown, then goes to the successor or back to the user. */
import { randomUUID } from "node:crypto";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Message } from "../../shared/stored.ts";
import { paragraphs, plain } from "../../shared/text.ts";
import { save } from "../brief/journal.ts";
import { showJob } from "../views/progress.ts";
import type { Host, Job } from "./job.ts";

export function hold(host: Host, job: Job, ctx: ExtensionContext, message: Message): void {
	job.held.push(message);
	if (host.state.phase === "crossing") return;
	save(host.pi, "handoff-held", { id: job.id, message });
	showJob(ctx, host.state);
}

/** For a run that goes on after its handoff has failed. */
export function resend(pi: ExtensionAPI, { id, held }: Job): void {
	save(pi, "handoff-returned", { id });
	for (const { text, images } of held) pi.sendUserMessage([{ type: "text", text }, ...images], { deliverAs: "steer" });
}

/** Without an editor, the messages stay in the log for the next start that has one. */
export function returnToEditor(host: Host, ctx: ExtensionContext, id: string, held: Message[]): void {
	if (!ctx.hasUI) return;
	const text = plain(paragraphs(...held.map((message) => message.text))).trim();
	// pi would run editor text that starts with either sign.
	ctx.ui.setEditorText(paragraphs(/^[!/]/.test(text) && "# Held during a handoff", text, ctx.ui.getEditorText()));
	const images = held.flatMap((message) => message.images);
	if (images.length > 0) host.pi.sendMessage(imageMessage(images), { deliverAs: "nextTurn" });
	save(host.pi, "handoff-returned", { id });
	host.returned.push(...held);
}

/** Quitting first aborts the run, which returns held input to an editor that is about to close. */
export function holdAgain({ pi, returned }: Host): void {
	const id = randomUUID();
	for (const message of returned) save(pi, "handoff-held", { id, message });
}

/** The editor holds only text, so images travel beside it. */
export function imageMessage(images: Message["images"]): Parameters<ExtensionAPI["sendMessage"]>[0] {
	const caption = { type: "text", text: "Images that the user attached to messages sent around a handoff:" } as const;
	return { customType: "handoff-images", content: [caption, ...images], display: true };
}
