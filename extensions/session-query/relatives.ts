/** The sessions that a session came from. */
import { contentText } from "@earendil-works/pi-ai";
import type { SessionRef } from "../shared/session/facts.ts";
import type { Session } from "../shared/session/file.ts";
import { arrivalOf, importsOf, PARENT_LABEL } from "../shared/session/stored.ts";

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
	const facts = arrivalOf(entries)?.facts;
	const named = entries.flatMap((entry) =>
		entry.type === "message" && entry.message.role === "user"
			? parentsNamedIn(contentText(entry.message.content ?? ""))
			: [],
	);
	const byPath = [header.parentSession, ...named].flatMap((path) =>
		typeof path === "string" ? { id: path, path } : [],
	);
	return [...importsOf(entries), ...(facts?.lineage ?? []), ...(facts?.imports ?? []), ...byPath];
}
