/** The sessions around this one, as a tree of names. */

import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { locate } from "../../shared/session/link.ts";
import { tagOf } from "../../shared/session/reference.ts";
import { allOf, openingOf, RECORD_MESSAGE } from "../../shared/session/stored.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { counted, head, oneLine, tail, tokens } from "../../shared/text/text.ts";
import { firstRequestIn, outlineOf } from "../brief/family.ts";
import { describeSuccessor, successorsOf } from "../brief/journal.ts";

/** Each way from this session. */
const LEVELS_SHOWN = 5;
const NAME_TOKENS = 14;
const END_TOKENS = 4;

interface Node {
	label: string;
	children: Node[];
}

export function drawChain({ sessionManager }: ExtensionContext): string[] {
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
