/** The owner of input that the session must not get yet, and the one hook that may keep input from it. */
import { randomUUID } from "node:crypto";
import {
	type ExtensionAPI,
	type ExtensionContext,
	type InputEventResult,
	resizeImage,
} from "@earendil-works/pi-coding-agent";
import { type Message, type Stored, save } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import { paragraphs, plain } from "../../shared/text/text.ts";
import { extensionInput, imageMessage } from "../brief/draft.ts";
import { processSlot } from "../support/process-slot.ts";
import type { Authorship } from "./authorship.ts";
import { heldFor, interruptedIds, saveInClosedSession } from "./log.ts";

/** A message is "held" until it is "drafted" into a brief, "delivered" to the session or "returned" to the editor. */
interface Item {
	/** The id of the handoff that holds it, under which it is logged. */
	id: string;
	message: Message;
	state: "held" | "drafted" | "delivered" | "returned";
	/** It is not, if it came between two sessions. */
	isLogged: boolean;
	resized: Promise<void>;
}

/** What may stand between input and the session, in the order in which it is asked. */
export interface Gates {
	/** The handoff that wants to hold this message. */
	holder: (message: Message) => { id: string; onHeld: () => void } | undefined;
	admit: (message: Message, ctx: ExtensionContext) => Promise<InputEventResult | undefined>;
}

/** Holds what a person sends between two sessions when no handoff does. */
const STRAY = "stray";
const handedOver = processSlot<{ items: Item[]; crossing?: string }>("inbox");

export class Inbox {
	readonly #pi: ExtensionAPI;
	readonly #authorship: Authorship;
	/** Shared with the previous session's inbox, whose hook pi calls until this session has started. */
	#items: Item[];
	/** The handoff that opens this session. What it holds belongs in its parent's log. */
	readonly #crossing: string | undefined;
	#isClosed = false;

	constructor(pi: ExtensionAPI, authorship: Authorship) {
		this.#pi = pi;
		this.#authorship = authorship;
		const previous = handedOver.take();
		[this.#items, this.#crossing] = [previous?.items ?? [], previous?.crossing];
	}

	listen({ holder, admit }: Gates): void {
		this.#pi.on("input", async (event, ctx) => {
			const { text, images = [], source } = event;
			// Whoever speaks has dealt with what was returned to the editor.
			if (source !== "extension") for (const item of this.#in("returned")) item.state = "delivered";
			// Once the session is closed, `ctx` throws.
			const byUser = this.#isClosed ? source !== "extension" : this.#authorship.isByUser(event, ctx);
			const message = { text, images, byUser };
			const handoff = holder(message);
			if (handoff || (this.#isClosed && byUser)) {
				this.hold(handoff?.id ?? STRAY, message, this.#isClosed ? undefined : ctx);
				handoff?.onHeld();
				return { action: "handled" };
			}
			if (this.#isClosed) return undefined;
			const result = await admit(message, ctx);
			if (result?.action !== "handled") this.#authorship.expect({ ...event, ...result }, byUser);
			return result;
		});
	}

	heldBy(id: string): Message[] {
		return this.#in("held", id).map(({ message }) => message);
	}

	/** Resolves when every held image has its final size. */
	async ready(): Promise<void> {
		for (const { resized } of this.#items) await resized;
	}

	hold(id: string, message: Message, ctx?: ExtensionContext): void {
		// An extension's loop sends the same nudge after every run.
		if (!message.byUser && this.heldBy(id).some(({ text }) => text === message.text)) return;
		const isLogged = !this.#isClosed && id !== this.#crossing;
		this.#items.push({ id, message, state: "held", isLogged, resized: resize(message, this.#pi, ctx) });
		if (isLogged) this.#log("handoff-held", { id, message });
	}

	/** Holds what the terminal UI gave back from its queue when a run was stopped. */
	holdQueued(id: string, joined: string): void {
		for (const message of this.#authorship.splitQueued(joined)) this.hold(id, message);
	}

	/** Holds again what the log has for a handoff that is resumed, or was interrupted. */
	reopen(id: string, ctx: ExtensionContext): void {
		for (const message of heldFor(id, ctx.sessionManager.getEntries()))
			this.#items.push({ id, message, state: "held", isLogged: true, resized: resize(message, this.#pi, ctx) });
	}

	/** The messages belong to a saved brief now. `parent` is its closed session, which gets those that it has missed. */
	draft(id: string, parent?: string): void {
		for (const item of this.#in("held", id)) {
			item.state = "drafted";
			if (!item.isLogged) saveInClosedSession(parent, "handoff-held", { id, message: item.message });
		}
	}

	/** For a session that goes on. */
	async deliver(id: string): Promise<void> {
		for (const { text, images, byUser } of this.release(id, "delivered")) {
			if (byUser) this.#authorship.vouchFor(text);
			const options = { deliverAs: "steer", expandPromptTemplates: byUser && this.#isTemplate(text) } as const;
			this.#pi.sendUserMessage([{ type: "text", text }, ...images], options);
			// pi takes one tick longer over a template, in which the next message would overtake it.
			if (options.expandPromptTemplates) await Promise.resolve();
		}
	}

	/** Without an editor, the messages stay in the log for the next start that has one. */
	returnToEditor(id: string, ctx: ExtensionContext): void {
		const held = ctx.hasUI ? this.release(id, "returned") : [];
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
	}

	/** Takes a handoff's messages out of the log's keeping, since they reach this session in another way. */
	release(id: string, state: Item["state"]): Message[] {
		const items = this.#in("held", id);
		if (items.length > 0) this.#log("handoff-returned", { id });
		for (const item of items) item.state = state;
		return items.map(({ message }) => message);
	}

	/** For a session that opens: gives back stray input, and what was held when pi died in a handoff. */
	recover(ctx: ExtensionContext, isFork: boolean): void {
		if (this.heldBy(STRAY).length > 0) {
			this.returnToEditor(STRAY, ctx);
			tell(ctx, "What you sent while the session was switching is back in the editor.", "warning");
		}
		for (const id of ctx.hasUI ? interruptedIds(ctx.sessionManager.getEntries()) : []) {
			this.reopen(id, ctx);
			// A fork copies held input, but not the later entry which says that it was returned.
			if (isFork) this.release(id, "delivered");
			else {
				this.returnToEditor(id, ctx);
				tell(ctx, "A handoff was interrupted. What you typed during it is back in the editor.", "warning");
			}
		}
	}

	/** `crossing` is the handoff that goes on in the next session. */
	close(isQuitting: boolean, crossing: string | undefined): void {
		// Quitting first aborts the run, which returns held input to an editor that is about to close.
		const id = randomUUID();
		for (const { message } of isQuitting ? this.#in("returned") : []) if (message.byUser) this.hold(id, message);
		this.#items = crossing ? this.#in("held", crossing) : [];
		this.#isClosed = true;
		handedOver.put({ items: this.#items, crossing });
	}

	#in(state: Item["state"], id?: string): Item[] {
		return this.#items.filter((item) => item.state === state && (id === undefined || item.id === id));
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

/**
 * pi resizes the images of a prompt, but not those that travel beside a draft, and a provider may refuse a large one.
 * This changes the images themselves, wherever they have gone meanwhile. Without a `ctx`, pi's default limits apply.
 */
async function resize({ images }: Message, pi: ExtensionAPI, ctx: ExtensionContext | undefined): Promise<void> {
	if (images.length === 0 || (ctx && pi.getSettings().images?.autoResize === false)) return;
	const limits = ctx?.model?.inputLimits?.images?.resize;
	for (const image of images) {
		const resized = await resizeImage(Buffer.from(image.data, "base64"), image.mimeType, limits).catch(() => null);
		if (resized) Object.assign(image, { data: resized.data, mimeType: resized.mimeType });
	}
}
