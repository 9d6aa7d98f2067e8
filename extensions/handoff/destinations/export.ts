/** The whole brief as Markdown, for a colleague or another agent: in a file, on the clipboard, or both. */
import { existsSync, mkdtempSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { copyToClipboard, type ExtensionContext } from "@earendil-works/pi-coding-agent";
import { checkWritable, readText, replaceFile } from "../../shared/files.ts";
import { maskAndStripEscapes } from "../../shared/mask.ts";
import { absolutePath } from "../../shared/session-lookup.ts";
import type { Brief } from "../../shared/stored.ts";
import { tell } from "../../shared/tell.ts";
import { messageOf, paragraphs, shortNumber, tokens } from "../../shared/text.ts";
import { unansweredSection } from "../brief/draft.ts";
import type { Destination } from "../core/request.ts";

/** The first line of an export, by which a later one knows that it may replace the file. */
const MARK = "<!-- pi-handoff brief";
const FORMAT = 1;
/** No brief is this large, so such a file need not be read. */
const MOST_BYTES = 2 ** 21;

export function exported(ctx: ExtensionContext, out: string | undefined, copy: boolean): Destination {
	const path = out && absolutePath(out, ctx.cwd);
	if (path) checkTarget(path);
	return {
		leaves: false,
		canQuery: false,
		async deliver({ ctx, brief }) {
			const text = markdownOf(brief, ctx.cwd);
			const subject = `The brief (${shortNumber(tokens(text))} tokens)`;
			try {
				if (path) {
					// Somebody may have made the file while the notes were written.
					checkTarget(path);
					replaceFile(path, text);
					tell(ctx, `${subject} is in ${path}.`);
				}
				if (copy) {
					await copyToClipboard(text);
					tell(ctx, `${subject} is on the clipboard${path ? ` and in ${path}` : ""}.`);
				}
			} catch (error) {
				// The notes are paid for.
				const spare = join(mkdtempSync(join(tmpdir(), "pi-handoff-")), "HANDOFF.md");
				replaceFile(spare, text);
				throw new Error(`${messageOf(error)}\nThe brief is in ${spare} instead.`);
			}
		},
	};
}

function checkTarget(path: string): void {
	if (existsSync(path)) {
		const stats = statSync(path);
		if (stats.isDirectory()) throw new Error(`${path} is a folder; name a file, such as HANDOFF.md.`);
		const isOurs = stats.isFile() && stats.size < MOST_BYTES && readText(path).trimStart().startsWith(MARK);
		if (!isOurs) throw new Error(`${path} exists and is not a brief of pi-handoff's, so it is left alone.`);
	}
	checkWritable(path);
}

function markdownOf({ goal, notes, record, unanswered }: Brief, cwd: string): string {
	const day = new Date().toISOString().slice(0, "yyyy-mm-dd".length);
	const origin = `Handed off on ${day} from a session of the pi coding agent in \`${cwd}\`. The heading above is the goal.`;
	const written = notes && `# Notes\nWritten by a model, which may be wrong.\n\n${notes}`;
	const open = unansweredSection(unanswered);
	return `${maskAndStripEscapes(paragraphs(`${MARK}, format ${FORMAT} -->\n# ${goal}`, origin, written, open, record))}\n`;
}
