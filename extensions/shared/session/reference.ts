/**
 * References look like `3fe617:45` or `3fe617:45+1200`: the end of the session's id, the entry's position in its
 * file, and an offset into the text. Files only grow, so positions hold, even in version 1 files, which have no ids.
 */

import { head } from "../text/text.ts";
import type { SessionRef } from "./facts.ts";

/** The start of a time-ordered id is shared by sessions begun in the same minute. */
export function tagOf({ id }: SessionRef): string {
	return id.slice(-6);
}

/** `at` is a position in `Session.entries`, not in a branch. */
export function referenceTo(session: SessionRef, at: number, offset = 0): string {
	return `${tagOf(session)}:${at}${offset > 0 ? `+${offset}` : ""}`;
}

/** Also takes a reference as a result shows it, in brackets and with its label. */
export function parseReference(text: string): { tag: string; at: number; offset: number } {
	const [, tag, at, offset = 0] = text.match(/^\s*\[?([\w.-]{1,6}):(\d+)(?:\+(\d+))?(?:[\s\]]|$)/) ?? [];
	if (!tag) throw new Error(`"${head(text, 20)}" is not a reference; those look like 3fe617:45.`);
	return { tag, at: Number(at), offset: Number(offset) };
}
