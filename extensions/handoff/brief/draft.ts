/** The text that waits in the successor's editor. It starts with a heading, so pi can never run it as `!` or `/`. */
import { maskAndStripEscapes } from "../../shared/mask.ts";
import { type Brief, type Message, PARENT_LABEL } from "../../shared/stored.ts";
import { oneLine, paragraphs, plain } from "../../shared/text.ts";

export const DEFAULT_GOAL = "Continue the current work";
const MESSAGES_HEADING = "## Messages not answered yet";

/** `generated` is the draft without the user's own lines, which is how a later hop tells them apart. */
export function composeDraft(brief: Brief, messages: Message[]): { draft: string; generated: string } {
	const [parent] = brief.facts.lineage;
	const title = `# ${brief.goal}`;
	const source = `${PARENT_LABEL} \`${parent?.path ?? parent?.id}\`${parent?.path ? "" : " (not saved)"}`;
	const body = paragraphs(source, brief.notes);
	const texts = (list: Message[]): string[] => list.map(({ text }) => text);
	return {
		draft: plain(paragraphs(title, body, messages.length > 0 && MESSAGES_HEADING, ...texts(messages))),
		generated: plain(
			paragraphs(
				!brief.goalByUser && title,
				body,
				MESSAGES_HEADING,
				...texts(messages.filter(({ byUser }) => !byUser)),
			),
		),
	};
}

/** With no goal of its own, a successor is named after what its parent was for. */
export function successorName({ goal, facts }: Pick<Brief, "goal" | "facts">): string {
	const inherited = goal === DEFAULT_GOAL && facts.lineage[0]?.name;
	return oneLine(maskAndStripEscapes(inherited ? `${inherited.replace(/ \(continued\)$/, "")} (continued)` : goal), 25);
}
