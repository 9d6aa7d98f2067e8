/** `/handoff --status`, and the same for the model. */

import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { locate, parentFile } from "../../shared/session/link.ts";
import { tagOf } from "../../shared/session/reference.ts";
import { allOf, openingOf, RECORD_MESSAGE } from "../../shared/session/stored.ts";
import { describeValue, readSettings, SETTING_NAMES } from "../../shared/settings.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { counted, head, oneLine, shortNumber, tail, tokens } from "../../shared/text/text.ts";
import { firstRequestIn, outlineOf } from "../brief/family.ts";
import { describeSuccessor, successorsOf } from "../brief/journal.ts";
import type { Phase } from "../core/request.ts";
import { isInEditor } from "../core/run.ts";

/** The relay's steps and spending against its limits, if one is on. */
export type RelayLine = (ctx: ExtensionContext) => string | undefined;

/** Each way from this session. */
const LEVELS_SHOWN = 5;
const NAME_TOKENS = 14;
const END_TOKENS = 4;
const AT_COMPACTION = {
	ask: "the user is offered a handoff",
	handoff: "a handoff starts by itself",
	compact: "pi compacts",
};

function usageLine(ctx: ExtensionContext): string {
	const usage = ctx.getContextUsage();
	if (usage?.tokens == null) return "Context: not known until the next reply";
	const { tokens, contextWindow, percent } = usage;
	return `Context: ${shortNumber(tokens)} of ${shortNumber(contextWindow)} tokens (${Math.round(percent ?? 0)}%)`;
}

export function statusForUser(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	phase: Phase | undefined,
	relayLine: RelayLine,
): string {
	const settings = { ...readSettings(pi), ...(isInEditor(ctx) && { destination: "here" as const }) };
	const relay = relayLine(ctx);
	const parent = parentFile(ctx.sessionManager);
	const lines = [
		usageLine(ctx),
		phase && `Handoff in progress: ${phase}`,
		relay && `Relay: ${relay}`,
		...drawChain(ctx),
		parent && `Parent: ${parent}`,
		`Settings: ${SETTING_NAMES.map((name) => `${name} ${describeValue(name, settings[name])}`).join(", ")}`,
	];
	return lines.filter(Boolean).join("\n");
}

export function statusForModel(pi: ExtensionAPI, ctx: ExtensionContext, relayLine: RelayLine): string {
	const { warnPercent, autoPercent, onCompaction } = readSettings(pi);
	const relay = relayLine(ctx);
	const isUnasked = onCompaction === "ask" && (relay !== undefined || !ctx.hasUI);
	const unasked = relay ? AT_COMPACTION.handoff : AT_COMPACTION.compact;
	return [
		usageLine(ctx),
		`The user sees a hint to hand off from ${warnPercent}%.`,
		autoPercent === undefined ? "No earlier threshold is set." : `A handoff starts by itself from ${autoPercent}%.`,
		`When the context is nearly full, ${isUnasked ? unasked : AT_COMPACTION[onCompaction]}.`,
		relay ? `Relay: ${relay}.` : "No relay is on.",
	].join("\n");
}

interface Node {
	label: string;
	children: Node[];
}

/** The sessions around this one, as a tree of names. */
function drawChain({ sessionManager }: ExtensionContext): string[] {
	const entries = sessionManager.getEntries();
	const file = sessionManager.getSessionFile();
	const lineage = openingOf(entries)?.facts.lineage ?? [];
	const own = nameIn(entries) ?? firstRequestIn(entries) ?? `session ${tagOf({ id: sessionManager.getSessionId() })}`;
	const inPlace = allOf(RECORD_MESSAGE, sessionManager.getBranch()).filter(({ isHere }) => isHere).length;
	const children = descendants(entries, file, LEVELS_SHOWN);
	if (inPlace > 0) children.unshift({ label: `(${counted(inPlace, "handoff")} in this session)`, children: [] });
	let tree: Node = { label: `${own}  ← you are here`, children };
	/** The handoff that made the session at the top of the tree so far. */
	let child = { id: openingOf(entries)?.id, path: file };

	for (const ancestor of lineage.slice(0, LEVELS_SHOWN)) {
		const place = ancestor.path && locate({ id: ancestor.id, path: ancestor.path }, file);
		const outline = outlineOf(place);
		const name =
			nameIn(outline ?? []) ?? shown(ancestor.name) ?? firstRequestIn(outline ?? []) ?? `session ${tagOf(ancestor)}`;
		const siblings = successorsOf(outline ?? [], place)
			.filter(({ id, path }) => id !== child.id && path !== child.path)
			.map((sibling) => ({ label: describeSuccessor({ ...sibling, name: shown(sibling.name) ?? "" }), children: [] }));
		tree = { label: outline || !place ? name : `${name} (file is gone)`, children: [...siblings, tree] };
		child = { id: undefined, path: place };
	}
	const hidden = lineage.length - LEVELS_SHOWN;
	return draw(hidden > 0 ? { label: `… ${counted(hidden, "earlier session")}`, children: [tree] } : tree);
}

function descendants(entries: SessionEntry[], file: string | undefined, levels: number): Node[] {
	return successorsOf(entries, file).map((successor) => {
		if (levels === 0) return { label: "…", children: [] };
		const outline = outlineOf(successor.path) ?? [];
		const name = nameIn(outline) ?? shown(successor.name) ?? "";
		return {
			label: describeSuccessor({ ...successor, name }),
			children: descendants(outline, successor.path, levels - 1),
		};
	});
}

function nameIn(entries: SessionEntry[]): string | undefined {
	return shown(entries.findLast((entry) => entry.type === "session_info")?.name);
}

function shown(name: string | undefined): string | undefined {
	const line = oneLine(maskAndStripEscapes(name ?? ""), Number.POSITIVE_INFINITY);
	if (tokens(line) <= NAME_TOKENS) return line || undefined;
	// Names may differ only in the number at their end.
	return head(line, NAME_TOKENS - END_TOKENS) + tail(line, END_TOKENS);
}

function draw({ label, children }: Node): string[] {
	const below = children.flatMap((child, at) => {
		const [branch, trunk] = at === children.length - 1 ? ["└ ", "  "] : ["├ ", "│ "];
		return draw(child).map((line, row) => (row === 0 ? branch : trunk) + line);
	});
	return [label, ...below];
}
