/** The parameters and the result of `session_query`. The descriptions are part of every request. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";

const text = (description: string): Type.TOptional<Type.TString> => Type.Optional(Type.String({ description }));

export const Query = Type.Object({
	question: Type.Optional(Type.String()),
	keywords: text(
		"5-12 other words the answering text may hold: synonyms, likely identifiers, commands, error words, in the session's language",
	),
	// Some models fill in every parameter, so the default needs a value too.
	scope: Type.Optional(
		Type.Enum(["ancestors", "project"], { type: "string", description: "project: all its sessions" }),
	),
	sessionPath: text("Another session's path, id or name"),
	mode: Type.Optional(Type.Enum(["answer", "search"], { type: "string", description: "search: fewer, best first" })),
	around: text("Open a reference, like 3fe617:45"),
});
export type Query = Static<typeof Query>;

/** Models also send keywords as a list, and a parameter that they do not use as null or blank. pi checks the rest. */
export function prepareArguments(args: unknown): Query {
	const given = Object.entries(args ?? {}).map(([name, value]) => [name, [value].flat(2).join(", ").trim()]);
	return Object.fromEntries(given.filter(([, value]) => value !== ""));
}

/** One call of the tool. `report` shows how far it is. */
export interface Lookup {
	pi: ExtensionAPI;
	ctx: ExtensionContext;
	signal: AbortSignal | undefined;
	report: (text: string) => void;
}

export interface QueryDetails {
	searched: string;
	/** A reader's answer, which is drawn as Markdown in place of the result's text, and its cost. */
	answer?: string;
	cost?: number;
}
