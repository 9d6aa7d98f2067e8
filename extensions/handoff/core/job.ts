/** The handoff in progress, and what else passes in memory from a parent to its successor. */
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Brief, Message } from "../../shared/stored.ts";

export interface Request {
	/** "offer" was accepted by the user; "auto" was decided by a setting or a relay. */
	origin: "command" | "tool" | "offer" | "auto";
	/** Send the draft without review. */
	start: boolean;
	/** The handoff interrupts work, which must carry on here if it fails. */
	inFlight?: boolean;
	goal?: string;
	notes?: string;
	writer?: string;
	template?: string;
	model?: string;
	/** A saved brief to open instead of writing one. */
	resume?: Brief;
}

export interface Job {
	id: string;
	request: Request;
	/** Aborted when the job ends early. Its continuations check it before they touch pi again. */
	ended: AbortController;
	held: Message[];
	/** Commands that arrived while there was no session to run them in. */
	missed: string[];
	/** What the job has done about the agent's run: ended it, or left it to pi's compaction after a failure. */
	run: "untouched" | "stopped" | "released";
	/** Takes the command context that the job asked for. */
	claim?: (ctx: ExtensionCommandContext) => void;
}

/**
 * - waiting: a run is still going, and input goes to it.
 * - writing: the notes are being written. Input is held from here on.
 * - switching: the brief is saved, and other extensions may veto the switch.
 * - crossing: the parent is shut down and the successor is not ready, so pi must not be touched.
 * - closed: the session was shut down by something else.
 */
export type State =
	{ phase: "idle" | "closed"; job?: undefined } | { phase: "waiting" | "writing" | "switching" | "crossing"; job: Job };

export interface Host {
	pi: ExtensionAPI;
	state: State;
	/** Handoffs since a person last spoke. */
	unattended: number;
	/** Held input that was put back in the editor since a person last spoke. */
	returned: Message[];
	/** The latest handoff's outcome: whether it reached a successor. */
	done: Promise<boolean>;
}

let crossing: Host | undefined;

/** pi runs the extension's factory anew for each session. A successor's takes over its parent's host. */
export function createHost(pi: ExtensionAPI): Host {
	const host = crossing ?? { pi, state: { phase: "idle" }, unattended: 0, returned: [], done: Promise.resolve(false) };
	crossing = undefined;
	host.pi = pi;
	return host;
}

export function beginCrossing(host: Host, job: Job): void {
	host.state = { phase: "crossing", job };
	crossing = host;
}
