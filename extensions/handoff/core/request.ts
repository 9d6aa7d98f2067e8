/** What the core is asked to do, and the two ways in which features plug into it: destinations and participants. */
import type { ExtensionCommandContext, ExtensionContext, SessionManager } from "@earendil-works/pi-coding-agent";
import type { ModelChoice } from "../../shared/model/models.ts";
import type { Step } from "../../shared/session/steps.ts";
import type { Arrival, Brief, Message } from "../../shared/session/stored.ts";
import type { Audience } from "../notes/ask.ts";
import type { Writer } from "../notes/writer.ts";
import type { Attachment } from "../record/state.ts";
import type { ContextSwap } from "./context-swap.ts";

export interface Request {
	/** An "offer" was accepted by the user; an "auto" handoff was decided by a setting or a relay. */
	origin: "command" | "tool" | "offer" | "auto";
	destination: Destination;
	/** Send the draft without review. */
	start: boolean;
	/** The handoff interrupts work, which must carry on here if it fails. */
	inFlight?: boolean;
	/** The context is full, so the handoff cannot be put off. */
	isFull?: boolean;
	goal?: string;
	/** The goal of a draft that this handoff replaces. It stands unless another is given. */
	earlier?: Pick<Brief, "goal" | "goalByUser">;
	/** Notes that are written already. */
	notes?: string;
	/** The reads of the files that come with those notes. */
	keep?: Step[];
	writer?: string;
	template?: string;
	model?: string;
	/** A saved brief to open instead of writing one. */
	resume?: Brief;
	/** A request that the successor gets in another way, so that the record need not show it. */
	omit?: string;
}

/** A request, resolved against the settings and the session. Its origin is spelt out, so that nobody else tests it. */
export interface Plan extends Omit<Request, "writer"> {
	id: string;
	goal: string;
	goalAuthor: "user" | "agent" | "nobody";
	writer: Writer;
	template: string;
	/** What stands in for the notes if there is no writer. */
	notes: string;
	/** A saved brief that is still up to date. */
	saved: Brief | undefined;
	/** The successor's model, if it is not the session's. */
	successor: ModelChoice | undefined;
	/** A person decided on this handoff. */
	isByUser: boolean;
	/** What to do about a run that is going: let it answer, end it after this turn, or take it over where it stands. */
	timing: "after the run" | "after this turn" | "now";
	inFlight: boolean;
	/** Why a participant made it a handoff in place. */
	heldBy?: string;
}

/** Where a brief goes. Whatever can be checked is checked when the destination is made, before any money is spent. */
export interface Destination {
	/** The user leaves this session for a "successor" only. */
	audience: Audience;
	/** The successor's folder, if it is another one. */
	cwd?: string;
	deliver: (delivery: Delivery) => Promise<void>;
	/** A destination that has this need not stop a run, unless the draft is to be reviewed. */
	deliverInRun?: (delivery: Delivery<ExtensionContext>) => Promise<void>;
}

/** The work goes on from the brief, so open and held messages move with it. Otherwise they stay this session's. */
export function movesOn({ audience }: Destination): boolean {
	return audience === "successor" || audience === "here";
}

export interface Delivery<Context = ExtensionCommandContext> {
	ctx: Context;
	swap: ContextSwap;
	brief: Brief;
	start: boolean;
	/** Resolves when the images of held input are resized. */
	ready: () => Promise<void>;
	/** The input held so far. It grows until `arrive` is called. */
	held: () => Message[];
	/** Lets the participants add to a successor's log, and returns its arrival as they leave it. */
	prepareSuccessor: (successor: Successor) => Arrival;
	/** Says that the successor takes input from now on, and returns all that was held. */
	arrive: (ctx: ExtensionContext) => Message[];
}

export interface Successor {
	manager: SessionManager;
	/** Still readable after its session has shut down. */
	parent: ExtensionContext["sessionManager"];
	arrival: Arrival;
}

export type Phase = "waiting" | "writing" | "switching" | "crossing" | "over";

export interface JobProgress {
	plan: Plan;
	phase: Phase;
	/** What the job waits for, or the notes so far. */
	detail: string;
	held: readonly Message[];
	failure?: string;
}

export interface Preparation {
	ctx: ExtensionContext;
	plan: Plan;
	signal: AbortSignal;
	/** Shows what the handoff waits for, and gives input back to the session meanwhile. */
	waitFor: (what: string) => void;
	/** Makes it a handoff in place, which cuts nothing off. */
	stayHere: (reason: string) => void;
}

export interface Participant {
	adjust?: (request: Request, ctx: ExtensionContext) => Request;
	/** Throws to refuse. It is asked at the start and again before delivery, since the notes cost money. */
	check?: (plan: Plan, ctx: ExtensionContext) => void;
	/** Runs before the notes are written. It may wait, refuse, or return sections for the record. */
	prepare?: (preparation: Preparation) => Promise<Attachment[]>;
	/**
	 * Runs just before delivery. The function that it returns may append entries to a successor and change its arrival.
	 * That function runs after the parent has shut down, so it must use neither `pi` nor `ctx`.
	 */
	beforeDelivery?: (plan: Plan, ctx: ExtensionContext) => ((successor: Successor) => Partial<Arrival>) | undefined;
	onProgress?: (progress: JobProgress, ctx: ExtensionContext) => void;
}

/** A participant's refusal. Its message is for the agent; the participant has told the user what they need to know. */
export class Refused extends Error {}

/** A refusal for now: something is outstanding that a switch would cut off. */
export class Postponed extends Refused {}

/** A session has one handoff at a time. */
export class Busy extends Error {}
