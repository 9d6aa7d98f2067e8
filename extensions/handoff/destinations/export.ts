/** The whole brief as Markdown, for a colleague or another agent: in a file, on the clipboard, or both. */
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { copyToClipboard, type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import { Cancelled } from "../../shared/model/reply.ts";
import type { Brief } from "../../shared/session/stored.ts";
import { tell } from "../../shared/tell.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { messageOf, paragraphs, plain, shortNumber, tokens } from "../../shared/text/text.ts";
import { unansweredSection } from "../brief/draft.ts";
import type { Destination } from "../core/request.ts";
import { checkWritable, replaceFile } from "../support/files.ts";
import { typedPath } from "../support/words.ts";

/** No brief is this large, so such a file need not be read. */
const MOST_BYTES = 2 ** 21;
/** A path that ends in a name as pi gives it: a time and an id. */
const SESSION_FILE = /(?<![^\s"'`(=])[^\s"'`(=]*\dZ_[\da-f-]{36}\.jsonl/g;
const A_SESSION = "[a session's file]";

export async function exported(ctx: ExtensionContext, out: string | undefined, copy: boolean): Promise<Destination> {
	const path = out && typedPath(out, ctx.cwd);
	const agreed = path && (await askToReplace(ctx, path));
	return {
		audience: "person",
		async deliver({ ctx, brief }) {
			const text = markdownOf(brief, ctx.cwd);
			const subject = `The brief (${shortNumber(tokens(text))} tokens)`;
			try {
				if (path) {
					if (workIn(path) && workIn(path) !== agreed)
						throw new Error(`${path} has just changed, so it is left as it is.`);
					replaceFile(path, text);
					mkdirSync(dirname(receiptFor(text)), { recursive: true });
					writeFileSync(receiptFor(text), "");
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

/** An empty file, named by an export's hash. By it we know an unedited export, which needs no mark of its own. */
function receiptFor(text: string): string {
	// git and editors change line endings unasked.
	return join(getAgentDir(), "handoff-exports", createHash("sha256").update(plain(text).trim()).digest("hex"));
}

/** Nothing if replacing the file loses nobody's work, and otherwise the time of its last change. */
function workIn(path: string): number | undefined {
	const stats = existsSync(path) ? statSync(path) : undefined;
	if (!stats) return undefined;
	if (!stats.isFile()) throw new Error(`${path} is a folder or a device; name a file, such as HANDOFF.md.`);
	const isExport = stats.size < MOST_BYTES && existsSync(receiptFor(readFileSync(path, "utf8")));
	return isExport || stats.size === 0 ? undefined : stats.ctimeMs;
}

/** Resolves to the work that the user has agreed to lose, if any. */
async function askToReplace(ctx: ExtensionContext, path: string): Promise<number | undefined> {
	const work = workIn(path);
	checkWritable(path);
	if (!work) return undefined;
	const problem = plain(`${path} was edited, or is not a brief that was exported here.`);
	const advice = "It is left as it is; name another file, or delete this one.";
	if (!ctx.hasUI) throw new Error(`${problem} ${advice}`);
	if ((await ctx.ui.select(problem, ["Keep it", "Replace it"])) === "Replace it") return work;
	throw new Cancelled(`${problem} ${advice}`);
}

function markdownOf({ goal, notes, record, unanswered, facts }: Brief, cwd: string): string {
	const day = new Date().toISOString().slice(0, "yyyy-mm-dd".length);
	const origin = `Handed off on ${day} from a session of the pi coding agent in \`${basename(cwd)}\`. The heading above is the goal.`;
	const written = notes && `# Notes\nWritten by a model, which may be wrong.\n\n${notes}`;
	let text = maskAndStripEscapes(paragraphs(`# ${goal}`, origin, written, unansweredSection(unanswered), record));
	// The reader cannot open these, and their paths say much about this machine.
	for (const { path } of [...facts.lineage, ...facts.imports]) if (path) text = text.replaceAll(path, A_SESSION);
	return `${text.replace(SESSION_FILE, A_SESSION)}\n`;
}
