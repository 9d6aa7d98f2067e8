/** Side tasks (`--stay`) are known on both sides, also after either side has handed off. */

import { existsSync, statSync, utimesSync } from "node:fs";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { loadNow } from "../../shared/lazy.ts";
import { locate } from "../../shared/session/link.ts";
import { stepsOfEntries } from "../../shared/session/steps.ts";
import { allOf, checked, FORMAT_VERSION, openingOf, type Stored, save } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import { plain } from "../../shared/text/text.ts";
import { hopsFrom, outlineOf } from "../brief/family.ts";
import type { Handoffs } from "../core/handoffs.ts";
import type { Destination, Participant } from "../core/request.ts";
import type { Attachment } from "../record/state.ts";

const SIDE_TASK = "handoff-side-task";
type SideTask = Omit<Stored<typeof SIDE_TASK>, "version">;

const LOOK_EVERY_MS = 2000;
const SHARED_CHECKOUT: Attachment = {
	title: "This is a side task",
	text: "Another agent goes on with the main work in the same checkout, and may change files at any time. Do only your task, and leave its changes alone: do not revert, stash or commit them. End with your result, which goes back to it.",
};

/** The side tasks of this session and those that it took over, as long as they are not imported. Oldest first. */
export function openSideTasks({ sessionManager }: ExtensionContext): SideTask[] {
	const entries = sessionManager.getEntries();
	const own = allOf("handoff-link", entries).filter(({ isSide }) => isSide);
	const all = [...own.map((link) => ({ ...link, state: "taken" as const })), ...allOf(SIDE_TASK, entries)];
	return [...new Map(all.map((task) => [task.id, task])).values()]
		.filter(({ state }) => state !== "imported")
		.map(({ id, name = "", state, path }) => ({
			id,
			name,
			state,
			path: locate({ path }, sessionManager.getSessionFile()),
		}))
		.filter(({ path }) => existsSync(path));
}

export function markImported(pi: ExtensionAPI, ctx: ExtensionContext, path: string): void {
	const task = openSideTasks(ctx).find((each) => hopsFrom(each.path).includes(path));
	if (task) save(pi, SIDE_TASK, { ...task, state: "imported" });
}

/** A record says what goes on beside its reader, and a successor takes over the wait for its parent's side tasks. */
export function passOnSideTasks(): Participant {
	const sharesCheckout = (ctx: ExtensionContext, { audience, cwd }: Destination): boolean =>
		!cwd && (audience === "side" || openingOf(ctx.sessionManager.getEntries())?.sharesCheckout === true);
	return {
		async prepare({ ctx, plan: { destination } }) {
			if (destination.audience === "person") return [];
			const taken = openSideTasks(ctx).map(({ name }) => `- ${name}`);
			const title = "Tasks that other agents have taken in side sessions. Do not do them, or offer to";
			return [
				...(sharesCheckout(ctx, destination) ? [SHARED_CHECKOUT] : []),
				...(taken.length > 0 ? [{ title, text: taken.join("\n") }] : []),
			];
		},
		beforeDelivery({ destination }, ctx) {
			const tasks = destination.audience === "successor" ? openSideTasks(ctx) : [];
			const additions = { sharesCheckout: sharesCheckout(ctx, destination) };
			return ({ manager }) => {
				for (const task of tasks) manager.appendCustomEntry(SIDE_TASK, { version: FORMAT_VERSION, ...task });
				return additions;
			};
		},
	};
}

/** Tells the user once that a side task has answered. It runs in another process, so only its file shows that. */
export function watchSideTasks(pi: ExtensionAPI, handoffs: Handoffs): void {
	let timer: NodeJS.Timeout | undefined;
	const seen = new Map<string, { files: string[]; sizes: string }>();
	const sizesOf = (files: string[]): string =>
		files.map((file) => statSync(file, { throwIfNoEntry: false })?.size).join();

	/** The id of the session that holds the task's answer. A task is read again only when its files have grown. */
	async function findAnswer({ id, path }: SideTask): Promise<string | undefined> {
		const last = seen.get(id);
		if (last && last.sizes === sizesOf(last.files)) return undefined;
		const hops = hopsFrom(path);
		const latest = hops.at(-1) ?? path;
		// A successor is linked before it has a file.
		const files = [...hops, ...allOf("handoff-link", outlineOf(latest) ?? []).map((link) => link.path)];
		seen.set(id, { files, sizes: sizesOf(files) });
		const { branchOf, readSession } = await loadNow(() => import("../../shared/session/file.ts"));
		const session = await readSession(latest);
		const step = stepsOfEntries(branchOf(session)).findLast(({ kind }) => kind !== "extension" && kind !== "summary");
		return step?.kind === "agent" && step.isClosing ? session.ref.id : undefined;
	}

	function lookSoon(ctx: ExtensionContext): void {
		clearTimeout(timer);
		// A full disk must not end pi from a timer.
		timer = setTimeout(() => look(ctx).catch(() => {}), LOOK_EVERY_MS).unref();
	}

	async function look(ctx: ExtensionContext): Promise<void> {
		if (handoffs.isClosed || !ctx.hasUI) return;
		const waiting = (): SideTask[] => openSideTasks(ctx).filter(({ state }) => state === "taken");
		for (const task of waiting()) {
			lookSoon(ctx);
			const sessionId = await findAnswer(task).catch(() => undefined);
			if (handoffs.isClosed) return;
			if (sessionId && waiting().some(({ id }) => id === task.id))
				announce(pi, ctx, { ...task, state: "answered", sessionId });
		}
	}
	pi.on("session_start", ({ reason }, ctx) => {
		// Opening a side session writes to it. After a look at one and `--back`, `pi --continue` must open the parent.
		const file = ctx.sessionManager.getSessionFile();
		if (reason === "resume" && file && openSideTasks(ctx).length > 0) utimesSync(file, new Date(), new Date());
		return look(ctx);
	});
	pi.on("session_shutdown", () => clearTimeout(timer));
	pi.on("agent_settled", (_event, ctx) => look(ctx));
	handoffs.join({ onProgress: (_progress, ctx) => lookSoon(ctx) });

	// A notification would be replaced by the next one, perhaps before the user is back.
	pi.registerEntryRenderer(SIDE_TASK, ({ data }, _options, theme) => {
		const task = checked(SIDE_TASK, data);
		return task?.sessionId ? new Text(theme.fg("accent", noticeOf(task)), 1, 0) : undefined;
	});
}

function announce(pi: ExtensionAPI, ctx: ExtensionContext, task: SideTask): void {
	const file = ctx.sessionManager.getSessionFile() ?? "";
	const before = statSync(file, { throwIfNoEntry: false });
	save(pi, SIDE_TASK, task);
	// `pi --continue` opens the file that changed last, and nobody has used this one.
	if (before) utimesSync(file, before.atime, before.mtime);
	if (ctx.mode !== "tui") tell(ctx, noticeOf(task));
}

function noticeOf({ name, sessionId }: SideTask): string {
	return plain(`The side task "${name}" has answered. To add its result here:\n/handoff-import ${sessionId}`);
}
