/** The parameters and the result of `session_query`. The descriptions are part of every request. */
import type { ImageContent } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";
import type { LoopReader } from "./loop-reader.ts";
import type { Unsaved } from "./unsaved.ts";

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

export interface Progress {
	signal: AbortSignal | undefined;
	report: (text: string) => void;
}

/** One call of the tool. State is passed in, because pi gives code that is loaded later its own copy of each module. */
export interface Call {
	pi: ExtensionAPI;
	ctx: ExtensionContext;
	id: string;
	progress: Progress;
	unsaved: Unsaved;
	readInLoop: LoopReader;
}

export interface QueryDetails {
	searched: string;
	/** What is drawn in place of the result's text, as Markdown. */
	answer?: string;
	/** The reader's reply is the next message of the session. */
	readerFollows?: boolean;
	cost?: number;
}

export type QueryResult = QueryDetails & { text: string; images?: ImageContent[] };
