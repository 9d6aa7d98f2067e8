/** The parameters and the result of `session_query`, and how both are drawn. The descriptions are part of every request. */
import { contentText } from "@earendil-works/pi-ai";
import {
	type ExtensionAPI,
	type ExtensionContext,
	getMarkdownTheme,
	type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { Container, Markdown, Text } from "@earendil-works/pi-tui";
import { type Static, Type } from "typebox";
import { dollars, head, oneLine, plain, tail } from "../shared/text/text.ts";

const optionalText = (description: string): Type.TOptional<Type.TString> => Type.Optional(Type.String({ description }));

export const Query = Type.Object({
	question: Type.Optional(Type.String()),
	keywords: optionalText(
		"5-12 other words the answering text may hold: synonyms, likely identifiers, commands, error words, in the session's language",
	),
	// Some models fill in every parameter, so the default needs a value too.
	scope: Type.Optional(
		Type.Enum(["ancestors", "project"], { type: "string", description: "project: all its sessions" }),
	),
	sessionPath: optionalText("Another session's path, id or name"),
	mode: Type.Optional(Type.Enum(["answer", "search"], { type: "string", description: "search: fewer, best first" })),
	around: optionalText("Open a reference, like 3fe617:45"),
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

const COLLAPSED = { lines: 8, tokens: 200 };

export const view: Pick<ToolDefinition<typeof Query, QueryDetails | undefined>, "renderCall" | "renderResult"> = {
	renderCall({ question, keywords, scope, sessionPath, around }, theme) {
		const subject = oneLine(plain(`${around ? `around ${around}` : (question ?? keywords ?? "")}`), 60);
		const options = oneLine(
			plain([scope === "project" && "whole project", sessionPath].filter(Boolean).join(", ")),
			40,
		);
		const title = theme.fg("toolTitle", theme.bold("session_query"));
		return new Text(`${title} ${theme.fg("accent", subject)}${options && theme.fg("muted", ` (${options})`)}`, 0, 0);
	},

	renderResult({ content, details }, { expanded, isPartial }, theme, context) {
		const text = plain(details?.answer ?? contentText(content));
		if (isPartial) return new Text(theme.fg("muted", tail(text, 80)), 0, 0);
		if (!details?.searched) return new Text(theme.fg("error", text), 0, 0);
		const shown = expanded ? text : head(text.split("\n", COLLAPSED.lines).join("\n"), COLLAPSED.tokens);
		const footer = [
			`Searched ${plain(details.searched)}`,
			details.cost !== undefined && dollars(details.cost),
			shown !== text && `${context.keyText("app.tools.expand")} shows all`,
		];
		const result = new Container();
		result.addChild(
			details.answer ? new Markdown(shown, 0, 0, getMarkdownTheme()) : new Text(theme.fg("toolOutput", shown), 0, 0),
		);
		result.addChild(new Text(theme.fg("muted", footer.filter(Boolean).join(" · ")), 0, 0));
		return result;
	},
};
