/** The sessions that a session has handed off to. */
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { allOf } from "../../shared/session/stored.ts";
import { linksOf, unsentBrief, wasSent } from "./journal.ts";
import { nameOfSuccessor } from "./name.ts";

export interface SuccessorEntry {
	/** The handoff's. */
	id: string;
	name: string;
	/** Absent for the unsent brief, which is resumed and not opened. */
	path?: string;
	isSide: boolean;
	isSent: boolean;
}

/** Where `--next` can go, oldest first. A draft that a later one replaced is not among them. */
export function successorsOf(entries: SessionEntry[], file: string | undefined): SuccessorEntry[] {
	const names = new Map(allOf("handoff-brief", entries).map((brief) => [brief.id, nameOfSuccessor(brief)]));
	const saved = linksOf(entries, file)
		.map((link) => ({ isSide: false, ...link, name: link.name ?? names.get(link.id) ?? "", isSent: wasSent(link) }))
		.filter(({ isSide, isSent }) => isSide || isSent);
	const unsent = unsentBrief(entries, file);
	return unsent ? [...saved, { id: unsent.id, name: nameOfSuccessor(unsent), isSide: false, isSent: false }] : saved;
}

export function describeSuccessor({ name, isSide, isSent }: SuccessorEntry): string {
	const marks = [isSide && "side session", !isSent && "draft not sent"].filter(Boolean);
	return marks.length > 0 ? `${name} (${marks.join(", ")})` : name;
}
