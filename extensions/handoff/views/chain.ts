/** The sessions around this one, as a tree of names. */

import { existsSync, readFileSync } from "node:fs";
import { type ExtensionContext, parseSessionEntries, type SessionEntry } from "@earendil-works/pi-coding-agent";
import { maskAndStripEscapes } from "../../shared/mask.ts";
import { tagOf } from "../../shared/reference.ts";
import { locate } from "../../shared/session-link.ts";
import { arrivalOf } from "../../shared/stored.ts";
import { counted, oneLine } from "../../shared/text.ts";
import { describeSuccessor, successorsOf } from "../brief/successors.ts";

/** Each way from this session. */
const LEVELS_SHOWN = 5;
const NAME_TOKENS = 16;
/** The only lines of another session that the tree needs. Parsing all of them would take a second for a long one. */
const OUTLINE = /^\{"type":"(?:session_info"|custom","customType":"handoff-(?:link|brief)").*/gm;

interface Node {
	label: string;
	children: Node[];
}

export function drawChain({ sessionManager }: ExtensionContext): string[] {
	const entries = sessionManager.getEntries();
	const file = sessionManager.getSessionFile();
	const lineage = arrivalOf(entries)?.facts.lineage ?? [];
	const own = nameIn(entries) ?? `session ${tagOf({ id: sessionManager.getSessionId() })}`;
	let tree: Node = { label: `${own}  ← you are here`, children: descendants(entries, file, LEVELS_SHOWN) };
	/** The handoff that made the session at the top of the tree so far. */
	let child = { id: arrivalOf(entries)?.id, path: file };

	for (const ancestor of lineage.slice(0, LEVELS_SHOWN)) {
		const place = ancestor.path && locate({ id: ancestor.id, path: ancestor.path }, file);
		const outline = outlineOf(place);
		const name = nameIn(outline ?? []) ?? shown(ancestor.name) ?? `session ${tagOf(ancestor)}`;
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

function outlineOf(path: string | undefined): SessionEntry[] | undefined {
	if (!path || !existsSync(path)) return undefined;
	return parseSessionEntries(readFileSync(path, "utf8").match(OUTLINE)?.join("\n") ?? "") as SessionEntry[];
}

function nameIn(entries: SessionEntry[]): string | undefined {
	return shown(entries.findLast((entry) => entry.type === "session_info")?.name);
}

function shown(name: string | undefined): string | undefined {
	return name ? oneLine(maskAndStripEscapes(name), NAME_TOKENS) : undefined;
}

function draw({ label, children }: Node): string[] {
	const below = children.flatMap((child, at) => {
		const [branch, trunk] = at === children.length - 1 ? ["└ ", "  "] : ["├ ", "│ "];
		return draw(child).map((line, row) => (row === 0 ? branch : trunk) + line);
	});
	return [label, ...below];
}
