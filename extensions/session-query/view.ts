/** How a call of `session_query` and its result are drawn. */
import { contentText } from "@earendil-works/pi-ai";
import { getMarkdownTheme, type ToolDefinition } from "@earendil-works/pi-coding-agent";
import { Container, Markdown, Text } from "@earendil-works/pi-tui";
import { dollars, head, oneLine, plain, tail } from "../shared/text/text.ts";
import type { Query, QueryDetails } from "./tool-shape.ts";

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
