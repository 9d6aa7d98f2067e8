/** Successors that are written to a file first: a side session to open later, and a session in another folder. */
import { mkdirSync, realpathSync, statSync, utimesSync } from "node:fs";
import { dirname } from "node:path";
import { type ExtensionAPI, type ExtensionContext, SessionManager } from "@earendil-works/pi-coding-agent";
import { customSessionDir } from "../../shared/session/lookup.ts";
import { type Brief, save } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { clip, paragraphs, tagged } from "../../shared/text/text.ts";
import { DEFAULT_GOAL } from "../brief/draft.ts";
import { nameOfSuccessor } from "../brief/journal.ts";
import type { Delivery, Destination } from "../core/request.ts";
import { checkWritable, replaceFile } from "../support/files.ts";
import { typedPath } from "../support/words.ts";
import { fillSuccessor, startSuccessor, VETOED } from "./new-session.ts";

const TAKEN_MESSAGE = "handoff-task-taken";
const TASK_TOKENS = 200;

/** Resolves `--cwd`. Nothing if that is this session's own folder. */
export function otherFolder(ctx: ExtensionContext, given: string): string | undefined {
	const folder = typedPath(given, ctx.cwd);
	const stats = statSync(folder, { throwIfNoEntry: false });
	if (!stats) throw new Error(`The folder ${folder} does not exist.`);
	if (!stats.isDirectory()) throw new Error(`${folder} is not a folder.`);
	// pi files sessions under the real path, which is what it finds itself in when it is started there.
	return realpathSync(folder) === realpathSync(ctx.cwd) ? undefined : realpathSync(folder);
}

export function sideSession(pi: ExtensionAPI, ctx: ExtensionContext, cwd: string | undefined): Destination {
	const write = prepareFile(pi, ctx, cwd);
	return {
		audience: "side",
		cwd,
		async deliver(delivery) {
			const { ctx, brief } = delivery;
			const { path, id } = write(delivery, true);
			const content = takenNotice(brief, cwd);
			pi.sendMessage({ customType: TAKEN_MESSAGE, content, display: false }, { triggerTurn: false });
			// A long path is wrapped, and then hard to copy. pi finds an id only among a folder's usual sessions.
			const canUseId = ctx.mode === "tui" && !customSessionDir(ctx);
			const short = canUseId ? `\nOr, in ${cwd ?? "this folder"}: pi --session ${id}` : "";
			tell(ctx, `The side session is saved. Open it in another terminal:\n${openingCommand(path)}${short}`);
		},
	};
}

export function sessionInFolder(pi: ExtensionAPI, ctx: ExtensionContext, cwd: string): Destination {
	const write = prepareFile(pi, ctx, cwd);
	return {
		audience: "successor",
		cwd,
		deliver: (delivery) => switchTo(write(delivery, false).path, delivery),
	};
}

/** A successor that has a file already, although its draft was never sent. */
export function existingSession(path: string, cwd: string | undefined): Destination {
	return { audience: "successor", cwd, deliver: (delivery) => switchTo(path, delivery) };
}

function takenNotice(brief: Brief, cwd: string | undefined): string {
	const task =
		brief.goal === DEFAULT_GOAL ? nameOfSuccessor(brief) : clip(maskAndStripEscapes(brief.goal), TASK_TOKENS);
	const where = cwd ?? "this same checkout, so files may change; leave its changes alone";
	return paragraphs(
		`The user gave this task to another agent, in a side session. Do not do it, or offer to. That agent works in ${where}. The user can import its result later.`,
		tagged("side-task", task),
	);
}

function openingCommand(path: string): string {
	return `pi --session ${/^[\w./:-]+$/.test(path) ? path : `'${path.replaceAll("'", `'\\''`)}'`}`;
}

/** Checks that the successor can be saved, and returns the function that saves it. */
function prepareFile(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	cwd = ctx.cwd,
): (delivery: Delivery, isSide: boolean) => { path: string; id: string } {
	const parent = ctx.sessionManager;
	const parentSession = parent.getSessionFile();
	if (!parentSession) throw new Error("--stay and --cwd need saved sessions, and pi was started with --no-session.");
	const manager = SessionManager.create(cwd, customSessionDir(ctx), { parentSession });
	const path = manager.getSessionFile() as string;
	mkdirSync(dirname(path), { recursive: true });
	checkWritable(path);
	return (delivery, isSide) => {
		// This package may not be installed where the session opens, and pi would then use its default model.
		const { models, level } = delivery.brief.setup;
		const [provider = "", ...id] = models[0]?.split("/") ?? [];
		manager.appendModelChange(provider, id.join("/"));
		manager.appendThinkingLevelChange(level);
		fillSuccessor(manager, parent, delivery, isSide);
		// pi itself would write nothing before the first message.
		replaceFile(
			path,
			[manager.getHeader(), ...manager.getEntries()].map((line) => `${JSON.stringify(line)}\n`).join(""),
		);
		// `pi --continue` opens the file that changed last, and that must not be one which nobody has opened.
		utimesSync(path, 0, 0);
		save(pi, "handoff-link", { id: delivery.brief.id, path, name: delivery.brief.name, isSide });
		return { path, id: manager.getSessionId() };
	};
}

async function switchTo(path: string, delivery: Delivery): Promise<void> {
	const { cancelled } = await delivery.ctx.switchSession(path, {
		withSession: (next) => startSuccessor(next, delivery),
	});
	if (cancelled) throw new Error(VETOED);
}
