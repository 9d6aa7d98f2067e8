/** The parameters and the result of `session_query`. The descriptions are part of every request. */
import { type Static, Type } from "typebox";

export const Query = Type.Object({
	question: Type.Optional(Type.String()),
	sessionPath: Type.Optional(
		Type.String({ description: "Path, id or name. Default: all ancestors and compacted history" }),
	),
	mode: Type.Optional(
		Type.Enum(["answer", "search"], { type: "string", description: "search: verbatim passages, no model call" }),
	),
	around: Type.Optional(Type.String({ description: "Open a reference from an earlier result" })),
});
export type Query = Static<typeof Query>;

export interface QueryDetails {
	searched: string;
	/** The reader's reply, in Markdown. */
	answer?: string;
	cost?: number;
}

export type QueryResult = QueryDetails & { text: string };
