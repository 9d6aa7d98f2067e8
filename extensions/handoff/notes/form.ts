/** What a template says about the form of the notes, by which a weak writer's other replies are told from them. */
import type { Form } from "../../shared/model/reply.ts";

/** Enough for a word in any script, or a path. */
const TOKENS_PER_WORD = 4;
/** For the line of picks, and for a writer that overshoots a small limit. */
const SPARE_TOKENS = 800;
/** For a template that states no limit. */
const ASSUMED_WORDS = 800;
/** Without headings to go by, a single line that is shorter than this is a remark and not notes. */
const LEAST_LINE = 160;

const HEADINGS = /^#+ +(.+)/gm;
/** Thinking that a server left in the text. A chat template may have opened the element itself. */
const THINKING = /^\s*<([\w:]+)>[\s\S]*?<\/\1>|^[\s\S]*?^<\/think>$/m;
/** How a tool call that was written as text, or thinking that never ended, begins a line. */
const MARKUP = /^\s*(<\S|\[?\{|\[[A-Z_]+\])/m;

export function formOf(template: string): Form {
	const limits = [...template.matchAll(/(\d[\d,]*) words/g)].map(([, count = ""]) => Number(count.replaceAll(",", "")));
	const titles = [...template.matchAll(HEADINGS)].map(([, title = ""]) => title.trim().toLowerCase());
	// A writer may translate the headings, or set them in bold, or leave out their marks.
	const isHeading = (line: string): boolean =>
		/^(#+ |\*\*.+\*\*:?\s*$)/.test(line) || titles.some((title) => line.toLowerCase().startsWith(title));
	return {
		mostTokens: (limits.length > 0 ? limits.reduce((a, b) => a + b) : ASSUMED_WORDS) * TOKENS_PER_WORD + SPARE_TOKENS,
		extract(reply) {
			const thinking = THINKING.exec(reply);
			const text = reply.slice(thinking?.index === 0 ? thinking[0].length : 0).trim();
			const lines = text.split("\n");
			const start = titles.length > 0 ? lines.findIndex(isHeading) : 0;
			const isRemark = start < 0 || (titles.length === 0 && lines.length === 1 && text.length < LEAST_LINE);
			const opening = titles.length > 0 ? lines.slice(0, start) : lines.slice(0, 3);
			return isRemark || MARKUP.test(opening.join("\n")) ? undefined : text;
		},
	};
}
