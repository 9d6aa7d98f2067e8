/** The conversation of a session, from both sides. */
import { parseSkillBlock } from "@earendil-works/pi-coding-agent";
import type { ConversationItem } from "../../shared/session/facts.ts";
import { argumentLines, type Step, type ToolStep } from "../../shared/session/steps.ts";
import { HERE_LABEL, PARENT_LABEL } from "../../shared/session/stored.ts";
import { changedFilesOf } from "../../shared/session/touched-files.ts";
import { maskAndStripEscapes } from "../../shared/text/mask.ts";
import { clip, tokens } from "../../shared/text/text.ts";
import type { ReferenceOf } from "./page.ts";

/** Matches the end of a tool's name, since MCP servers and packages put their own before it. */
const ASK_TOOL =
	/(?:^|[_.:/-])(?:ask(?:[_-]?(?:user|human)\w*|\w*questions?)?|questions?|questionnaire|interview|request_?user_?input)$/i;
/** Shorter text between tool calls is a remark. */
const REMARK_TOKENS = 150;
const ABOUT_A_HANDOFF = /^handoff-(?:images|relay|skill)/;
const SUMMARIES = { notes: "at an earlier handoff", compaction: "at a compaction", branch: "on an abandoned branch" };
/** No record can show more of one message. */
const LONGEST_TOKENS = 50_000;

/** A remark is shown beside its calls, and is no part of the conversation. */
export function isRemark(step: Step): boolean {
	return step.kind === "agent" && !step.isClosing && tokens(step.text) < REMARK_TOKENS;
}

export function isAsking(step: Step): boolean {
	return step.kind === "tool" && step.outcome === "ok" && ASK_TOOL.test(step.name);
}

/** What outlasts a compaction: the user's answers, and the extensions' messages that the last handoff `carried`. */
export function lastingBeside(carried: ConversationItem[] = []): (step: Step) => boolean {
	const texts = new Set(carried.map(({ text }) => text));
	return (step) => (step.kind === "extension" ? texts.has(maskAndStripEscapes(step.text).trim()) : isAsking(step));
}

export function conversationOf(steps: Step[], referenceOf: ReferenceOf): ConversationItem[] {
	let hasChangedFiles = false;
	// Each compaction's summary takes in the one before.
	const compactions = steps.filter((step) => step.kind === "summary" && step.source === "compaction");
	const outdated = new Set(compactions.slice(0, -1));
	return withoutReminders(steps).flatMap((step) => {
		if (outdated.has(step)) return [];
		hasChangedFiles ||= changedFilesOf([step]).length > 0;
		const items = itemsIn(step, hasChangedFiles);
		if (step.kind === "agent" && step.isClosing) hasChangedFiles = false;
		return items
			.map((item) => ({
				...item,
				text: clip(maskAndStripEscapes(item.text).trim(), LONGEST_TOKENS),
				ref: referenceOf(step),
				time: step.time,
			}))
			.filter(({ text }) => text);
	});
}

/**
 * A hidden message that comes with a prompt, or again and again, sets up a mode, which may have ended. Any other is
 * news, such as the result of a background job.
 */
export function withoutReminders(steps: Step[]): Step[] {
	const isHidden = (step: Step): boolean => step.kind === "extension" && step.isHidden === true;
	const copies = Map.groupBy(steps.filter(isHidden), ({ text }) => text);
	let followsPrompt = false;
	return steps.filter((step) => {
		if (step.kind !== "extension") followsPrompt = step.kind === "user";
		else if (ABOUT_A_HANDOFF.test(step.source)) return false;
		return !isHidden(step) || (!followsPrompt && copies.get(step.text)?.length === 1);
	});
}

function itemsIn(step: Step, hasChangedFiles: boolean): ConversationItem[] {
	const { text } = step;
	switch (step.kind) {
		case "user": {
			if (step.isEdit) return [{ kind: "edit", text }];
			const isMistypedCommand = step.stopped && /^\/[\w-]*$/.test(text.trim());
			const said = asTyped(text) + " [image]".repeat(step.images.length);
			return isMistypedCommand
				? []
				: [{ kind: "user", text: said, detail: step.stopped ? "then stopped the run" : undefined }];
		}
		case "agent": {
			const unclosed = step.interrupted ? "interrupted" : "while working";
			const detail = step.isClosing ? undefined : unclosed;
			return isRemark(step) ? [] : [{ kind: hasChangedFiles ? "reply" : "proposal", text, detail }];
		}
		case "tool":
			if (isAsking(step)) return askedThrough(step);
			// Plan modes have the agent hand its plan to a tool.
			return typeof step.args.plan === "string" ? [{ kind: "proposal", text: step.args.plan }] : [];
		case "summary":
			// What an earlier record held arrives as data.
			return step.source === "record"
				? []
				: [{ kind: "notes", text: lastingPartOf(text), detail: SUMMARIES[step.source] }];
		case "extension":
			return [{ kind: "extension", text, detail: step.source }];
	}
}

function asTyped(text: string): string {
	const skill = parseSkillBlock(text);
	return skill ? `/skill:${skill.name} ${skill.userMessage ?? ""}` : text;
}

function askedThrough({ name, args, text }: ToolStep): ConversationItem[] {
	return [
		{ kind: "question", text: argumentLines(args, "").join("\n") },
		{ kind: "answer", text, detail: `through the tool ${name}` },
	];
}

/**
 * Old next steps would look current. Their heading is that of our templates and of pi's own summaries. Lists of files
 * and sessions are carried as data, and a draft's headings alone say nothing.
 */
export function lastingPartOf(notes: string): string {
	const lines = notes
		.replace(/^#+ Next Steps\b.*\n?(?:(?!#{1,2} ).*\n?)*/gim, "")
		.replace(/<(read|modified)-files>[^<]*<\/\1-files>/g, "")
		.split("\n")
		.filter((line) => !line.startsWith(PARENT_LABEL) && line !== HERE_LABEL);
	return lines.slice(0, lines.findLastIndex((line) => /^[^#]/.test(line)) + 1).join("\n");
}
