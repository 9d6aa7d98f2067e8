/** The open items of the agent's todo list. Todo tools put the whole list in their result's details or in their call. */

import type { Step, ToolStep } from "../../shared/session/steps.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { oneLine } from "../../shared/text/text.ts";

const TODO_TOOL = /todo|(?:^|_)update_?plan$|^task_?(?:create|update|list)$/i;
const LIST_FIELD = /todo|task|item|plan|step|list/i;
const TITLE_FIELDS = ["content", "text", "subject", "title", "step", "task", "description"];
const CLOSED_STATUS = /^(?:done|completed?|closed|cancell?ed|deleted|abandoned)$/i;
const ITEM_TOKENS = 60;

type Fields = Record<string, unknown>;

function isTodoCall(step: Step): step is ToolStep {
	return step.kind === "tool" && step.outcome === "ok" && TODO_TOOL.test(step.name);
}

/** Nothing if the steps hold no list, so that one from an earlier hop stands. */
export function openTodos(steps: Step[]): string[] | undefined {
	const lists = steps.filter(isTodoCall).map(({ details, args }) => listIn(details) ?? listIn(args));
	return lists
		.findLast((list) => list !== undefined)
		?.filter(({ done, completed, status }) => !done && !completed && !CLOSED_STATUS.test(String(status)))
		.map((item) => {
			const status = typeof item.status === "string" && item.status !== "pending" ? ` (${item.status})` : "";
			return oneLine(maskAndStripEscapes(titleOf(item) + status), ITEM_TOKENS);
		});
}

function titleOf(item: Fields | null): string {
	return TITLE_FIELDS.map((field) => item?.[field]).find((value) => typeof value === "string") ?? "";
}

function listIn(value: unknown): Fields[] | undefined {
	const fields = Object.entries(value ?? {});
	return fields.find(([name, field]) => LIST_FIELD.test(name) && Array.isArray(field) && field.every(titleOf))?.[1];
}
