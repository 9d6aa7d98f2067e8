/** The owner of a session's relay: it turns the relay on and off, and keeps the folder's registration in step. */
import type { ExtensionAPI, ExtensionContext, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { loadNow } from "../../shared/lazy.ts";
import { parentFile } from "../../shared/session/link.ts";
import { type Relay, save } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import { messageOf } from "../../shared/text/text.ts";
import type { Handoffs } from "../core/handoffs.ts";
import { startOf } from "../support/other-pis.ts";
import { relayParticipant } from "./limits.ts";
import { busyMessage, otherOwner, readRegistration, register, sessionToResume } from "./registry.ts";
import { describeRelay, hasAnswered, latestRelay } from "./state.ts";

export class Relays {
	readonly #pi: ExtensionAPI;
	readonly #handoffs: Handoffs;
	/** Whether this pi holds the folder's registration, or was refused it. */
	#claim: "none" | "held" | "refused" = "none";
	#hasJustEnded = false;
	#watching: Promise<void> | undefined;

	constructor(pi: ExtensionAPI, handoffs: Handoffs) {
		this.#pi = pi;
		this.#handoffs = handoffs;
		handoffs.join(relayParticipant(pi, this));
		pi.on("session_start", (event, ctx) => this.#onStart(event, ctx));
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
		await this.#watch();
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

	/** Adds the hooks that only a session with a relay needs. */
	async #watch(): Promise<void> {
		this.#watching ??= loadNow(() => import("./watch.ts")).then(({ watchRelay }) =>
			watchRelay(this.#pi, this.#handoffs, this),
		);
		await this.#watching;
	}

	/** Tells a session that opens what relay there is. */
	async #onStart({ reason }: SessionStartEvent, ctx: ExtensionContext): Promise<void> {
		const registration = readRegistration(ctx.cwd);
		const relay = this.active(ctx);
		if (latestRelay(ctx)) await this.#watch();
		else if (!registration) return;
		const isRegistered = registration?.sessions.includes(ctx.sessionManager.getSessionFile() ?? "");
		if (relay && isRegistered && registration?.wasDiscarded) {
			return save(this.#pi, "handoff-relay", { ...relay, ended: "turned off" });
		}
		if (relay) this.show(ctx);
		if (relay && this.#handoffs.job) await this.claim(ctx);
		if (this.#handoffs.job || reason === "reload" || otherOwner(ctx.cwd)) return;

		const isNews = reason === "startup" && ctx.hasUI && !registration?.wasMentioned && sessionToResume(ctx.cwd);
		const state = relay
			? `A relay is on here (${describeRelay(relay)})`
			: "This folder has a relay that no pi is running";
		if (relay || isNews) tell(ctx, `${state}. /handoff-relay --resume continues it, and --off ends it.`, "warning");
		if (isNews) await register(ctx.cwd, { wasMentioned: true, pid: undefined });
	}
}
