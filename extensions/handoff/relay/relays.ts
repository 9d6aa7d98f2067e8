/** The owner of a session's relay: it turns the relay on and off, and keeps the folder's registration in step. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { parentFile } from "../../shared/session/link.ts";
import { type Relay, save } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import { messageOf } from "../../shared/text/text.ts";
import { register, startOf } from "./registry.ts";
import { describeRelay, hasAnswered, latestRelay } from "./state.ts";

export const RELAY_DESCRIPTION = "Let agents hand a task on by themselves, within limits";

export function busyMessage(owner: number): string {
	return `Another pi (process ${owner}) runs a relay in this folder. End that one first, or use another checkout.`;
}

export class Relays {
	readonly #pi: ExtensionAPI;
	/** Whether this pi holds the folder's registration, or was refused it. */
	#claim: "none" | "held" | "refused" = "none";
	#hasJustEnded = false;

	constructor(pi: ExtensionAPI) {
		this.#pi = pi;
		pi.on("input", ({ source }) => {
			if (source !== "extension") this.#hasJustEnded = false;
		});
	}

	/** The relay ended, and no person has spoken since. Its agent must not go on by other means. */
	get hasJustEnded(): boolean {
		return this.#hasJustEnded;
	}

	get isRefused(): boolean {
		return this.#claim === "refused";
	}

	active(ctx: ExtensionContext): Relay | undefined {
		const latest = this.isRefused ? undefined : latestRelay(ctx);
		return latest?.relay.ended || latest?.movedTo ? undefined : latest?.relay;
	}

	/** Takes the folder for this session's relay. Resolves to the process id of another pi that has it. */
	async claim(ctx: ExtensionContext): Promise<number | undefined> {
		if (this.#claim === "held") return undefined;
		const { sessionManager: manager } = ctx;
		const parent = latestRelay(ctx)?.relay.step ? parentFile(manager) : undefined;
		const sessions = [manager.getSessionFile(), parent].filter((path) => path !== undefined);
		const self = { pid: process.pid, started: startOf(process.pid) };
		const owner = await register(ctx.cwd, { sessions, ...self, wasMentioned: false, wasDiscarded: false });
		this.#claim = owner ? "refused" : "held";
		return owner;
	}

	/** A relay whose agent has finished is no news to the next pi. */
	async release(ctx: ExtensionContext, wasDiscarded = false): Promise<void> {
		const wasHeld = this.#claim === "held";
		this.#claim = "none";
		if (!wasHeld && !wasDiscarded) return;
		await register(ctx.cwd, { pid: undefined, wasDiscarded, wasMentioned: hasAnswered(ctx) });
	}

	async turnOn(ctx: ExtensionContext, relay: Relay): Promise<void> {
		const owner = await this.claim(ctx);
		if (owner) throw new Error(busyMessage(owner));
		save(this.#pi, "handoff-relay", relay);
		this.#hasJustEnded = false;
		this.show(ctx);
		tell(ctx, `Relay on: ${describeRelay(relay)}. /handoff-relay --off ends it.`);
	}

	/** A relay that is `discarded` is not mentioned again, nor found from other sessions. */
	end(ctx: ExtensionContext, relay: Relay, reason: string, isDiscarded = false): void {
		save(this.#pi, "handoff-relay", { ...relay, ended: reason });
		this.#hasJustEnded = true;
		this.show(ctx);
		const advice = `${isDiscarded ? "In this session, " : ""}/handoff-relay --resume continues it.`;
		tell(ctx, `Relay stopped: ${reason} (${describeRelay(relay)}). ${advice}`, "warning");
		this.release(ctx, isDiscarded).catch((error) => console.error(messageOf(error)));
	}

	show(ctx: ExtensionContext): void {
		const relay = this.active(ctx);
		ctx.ui.setStatus("handoff-relay", relay && `relay: ${describeRelay(relay)}`);
	}
}
