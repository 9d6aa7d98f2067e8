/** The sessions that a session came from. */
import { contentText } from "@earendil-works/pi-ai";
import type { Session } from "../shared/session-file.ts";
import { allOf, IMPORT_MESSAGE, PARENT_LABEL, RECORD_MESSAGE, type SessionRef } from "../shared/stored.ts";

/** The paths in `**Parent session:**` lines, which link a draft that was pasted into some other session. */
function parentsNamedIn(text: string): string[] {
	const [, ...rests] = text.split(PARENT_LABEL);
	return rests.flatMap(
		(rest) =>
			rest
				.match(/^ *`([^`\n]+\.jsonl)`|^ *(\S+\.jsonl)/)
				?.slice(1)
				.find(Boolean) ?? [],
	);
}

/** Nearest first. The record's lineage still leads to the older ancestors when the parent's file is gone. */
export function relativesOf({ header, entries }: Pick<Session, "header" | "entries">): SessionRef[] {
	const facts = allOf(RECORD_MESSAGE, entries).at(-1)?.facts;
	const named = entries.flatMap((entry) =>
		entry.type === "message" && entry.message.role === "user"
			? parentsNamedIn(contentText(entry.message.content ?? ""))
			: [],
	);
	const byPath = [header.parentSession, ...named].flatMap((path) =>
		typeof path === "string" ? { id: path, path } : [],
	);
	const imports = allOf(IMPORT_MESSAGE, entries).map(({ source }) => source);
	return [...imports.reverse(), ...(facts?.lineage ?? []), ...(facts?.imports ?? []), ...byPath];
}
