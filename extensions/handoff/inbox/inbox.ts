/** Input that a handoff held and did not take along. It is saved in the log, and goes back to the session or the user. */
import { randomUUID } from "node:crypto";
import { type ExtensionAPI, type ExtensionContext, SessionManager } from "@earendil-works/pi-coding-agent";
import { processSlot } from "../../shared/process-slot.ts";
import { FORMAT_VERSION, type Message, type Stored, save } from "../../shared/stored.ts";
import { tell } from "../../shared/tell.ts";
import { paragraphs, plain } from "../../shared/text.ts";
import { extensionInput, imageMessage } from "../brief/draft.ts";
import { heldFor, interruptedIds } from "../brief/journal.ts";
import type { Authorship } from "./authorship.ts";

const strays = processSlot<Message[]>("strays");

/** Adds held input to a parent that has shut down. Otherwise it would be lost with a draft that is not sent. */
export function saveInClosedParent(path: string | undefined, id: string, held: readonly Message[]): void {
	if (!path || held.length === 0) return;
	try {
		const parent = SessionManager.open(path);
		for (const message of held) parent.appendCustomEntry("handoff-held", { version: FORMAT_VERSION, id, message });
	} catch {
		// The text is in the draft, and an error in a switch would end the terminal UI.
	}
}

export class HeldInput {
	readonly #pi: ExtensionAPI;
	readonly #authorship: Authorship;
	/** What was put back in the editor since a person last spoke. */
	#inEditor: Message[] = [];

	constructor(pi: ExtensionAPI, authorship: Authorship) {
		this.#pi = pi;
		this.#authorship = authorship;
	}

	save(id: string, message: Message): void {
		this.#log("handoff-held", { id, message });
	}

	/** What a person sends between two sessions would go to the one that has shut down. The next one gives it back. */
	keepStray(message: Message): void {
		strays.put([...(strays.take() ?? []), message]);
	}

	/** For a session that goes on. */
	async send(id: string, held: readonly Message[]): Promise<void> {
		if (held.length > 0) this.#log("handoff-returned", { id });
		for (const { text, images, byUser } of held) {
			if (byUser) this.#authorship.vouchFor(text);
			const options = { deliverAs: "steer", expandPromptTemplates: byUser && this.#isTemplate(text) } as const;
			this.#pi.sendUserMessage([{ type: "text", text }, ...images], options);
			// pi takes one tick longer over a template, in which the next message would overtake it.
			if (options.expandPromptTemplates) await Promise.resolve();
		}
	}

	/** Without an editor, the messages stay in the log for the next start that has one. */
	returnToEditor(ctx: ExtensionContext, id: string, held: readonly Message[]): void {
		if (!ctx.hasUI || held.length === 0) return;
		const own = held.filter(({ byUser }) => byUser);
		const text = plain(paragraphs(...own.map((message) => message.text))).trim();
		// pi would run editor text that starts with either sign.
		const heading = /^[!/]/.test(text) && "# Held during a handoff";
		if (text) ctx.ui.setEditorText(paragraphs(heading, text, ctx.ui.getEditorText()));
		const images = own.flatMap((message) => message.images);
		if (images.length > 0) this.#pi.sendMessage(imageMessage(images), { deliverAs: "nextTurn" });
		// In the editor, an extension's words would become the user's.
		for (const message of held) {
			if (!message.byUser) this.#pi.sendMessage(extensionInput(message), { triggerTurn: false });
		}
		this.#log("handoff-returned", { id });
		this.#inEditor.push(...own);
	}

	onUserSpoke(): void {
		this.#inEditor = [];
	}

	/** Quitting first aborts the run, which returns held input to an editor that is about to close. */
	saveEditorAgain(): void {
		const id = randomUUID();
		for (const message of this.#inEditor) this.save(id, message);
	}

	/** For a session that opens: gives back stray input, and what was held when pi died in a handoff. */
	recover(ctx: ExtensionContext, isFork: boolean): void {
		const stray = strays.take();
		if (stray) {
			this.returnToEditor(ctx, randomUUID(), stray);
			tell(ctx, "What you sent while the session was switching is back in the editor.", "warning");
		}
		const entries = ctx.sessionManager.getEntries();
		for (const id of ctx.hasUI ? interruptedIds(entries) : []) {
			// A fork copies held input, but not the later entry which says that it was returned.
			if (isFork) this.#log("handoff-returned", { id });
			else {
				this.returnToEditor(ctx, id, heldFor(id, entries));
				tell(ctx, "A handoff was interrupted. What you typed during it is back in the editor.", "warning");
			}
		}
	}

	/** Input is held before pi expands a prompt template or a skill. Nothing else may be taken for a command. */
	#isTemplate(text: string): boolean {
		const [word] = text.split(/\s/, 1);
		return this.#pi.getCommands().some(({ name, source }) => source !== "extension" && word === `/${name}`);
	}

	#log<T extends "handoff-held" | "handoff-returned">(type: T, data: Omit<Stored<T>, "version">): void {
		try {
			save(this.#pi, type, data);
		} catch {
			// The log only guards against a crash. On a full disk the text is still in memory, and must still come back.
		}
	}
}
