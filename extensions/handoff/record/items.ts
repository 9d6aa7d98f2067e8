/** The things in a context that can be copied into a record as material. */
import { parseSkillBlock } from "@earendil-works/pi-coding-agent";
import { argumentLines, isRecord, type Step, subjectOf, type ToolStep } from "../../shared/session/steps.ts";
import { changedBy, projectPath, readBy } from "../../shared/session/touched-files.ts";
import { tokens } from "../../shared/text/text.ts";
import { commandOf, labelOfCall, outputOf } from "./calls.ts";
import { isRemark, lastingPartOf, withoutReminders } from "./conversation-items.ts";
import { entriesIn, type Quoted, SECTIONS } from "./page.ts";

/** A shorter message is in the conversation, or else not worth copying. */
const SHORTEST_MESSAGE = 70;
/** A longer command, such as a script, is copied with its output, since a subject is cut. */
const LONGEST_SUBJECT = 80;
const CARRIED_OVER = "kept at an earlier handoff";

export interface Copied extends Quoted {
	/** The step that it comes from, or that changed it last. */
	step: Step;
	/** `text` is the file as the agent last knew it, or the `lines` of it that it read, or else only its edits. */
	file?: { path: string; lines?: Lines; isEdited?: boolean; isOnlyEdits?: boolean };
}

export interface Item extends Copied {
	/** What a writer names it by. It stays the same when the session grows. */
	number: number;
}

/** The first line and the last, from 1. */
export type Lines = [from: number, to: number];

const fileKey = ({ path, lines }: NonNullable<Copied["file"]>): string => `file ${path} ${lines}`;

/** Oldest first. Of repeats the newest counts, and a file's reads and edits make one item. */
export function itemsOf(steps: Step[], cwd: string): Item[] {
	const items = new Map<string, Item>();
	const keysByFile = new Map<string, Set<string>>();
	let count = 0;

	function add(key: string, item: Copied): void {
		items.delete(key);
		items.set(key, { number: ++count, ...item });
		if (item.file) keysByFile.set(item.file.path, (keysByFile.get(item.file.path) ?? new Set<string>()).add(key));
	}

	function addFile(step: Step, path: string, text: string, state: string, lines?: Lines): void {
		const label = labelOfFile(lines, state);
		if (!lines) for (const key of keysByFile.get(path) ?? []) items.delete(key);
		add(fileKey({ path, lines }), { step, label, subject: path, text, file: { path, lines } });
	}

	/** An edit is made in the text that was read before it. If none holds the place, the edit itself is the item. */
	function addEdit(step: ToolStep, path: string): void {
		const edits = replacementsIn(step.args);
		let isMade = false;
		for (const key of [...(keysByFile.get(path) ?? [])]) {
			const item = items.get(key);
			if (!item?.file || item.file.isOnlyEdits) continue;
			const fits = edits.length > 0 && edits.every(([old]) => item.text.includes(old));
			const text = fits ? edits.reduce((each, [old, now]) => each.replace(old, () => now), item.text) : item.text;
			item.file = { ...item.file, isEdited: true };
			if (fits) add(key, { ...item, step, text, label: item.label.replace(/as \w+$/, "as edited") });
			else if (!item.file.lines) item.label = "file, as it was before later edits";
			isMade ||= fits;
		}
		if (isMade) return;
		const text = [items.get(`edits ${path}`)?.text, ...argumentsBeside(path, step)].filter(Boolean).join("\n");
		add(`edits ${path}`, {
			step,
			label: "edits made",
			subject: path,
			text,
			file: { path, isEdited: true, isOnlyEdits: true },
		});
	}

	function addCall(step: ToolStep): void {
		const [read, changed] = [readBy(step), changedBy(step)];
		const [given, ...others] = [...read, ...changed];
		if (given === undefined || others.length > 0 || step.images.length > 0) {
			const subject = commandOf(step) ?? subjectOf(step);
			const input = tokens(subject) > LONGEST_SUBJECT ? argumentLines(step.args, "") : argumentsBeside(subject, step);
			const text = [...input, ...(input.length > 0 ? ["output:"] : []), outputOf(step)].join("\n");
			add(`${step.name} ${subject} ${input}`, { step, label: labelOfCall(step), subject, text });
			return;
		}
		const path = projectPath(given, cwd);
		if (read.length > 0) addFile(step, path, step.text, "as read", linesRead(step, given));
		else if (step.name === "write") addFile(step, path, `${step.args.content ?? ""}`, "as written");
		else addEdit(step, path);
	}

	for (const step of withoutReminders(steps)) {
		if (step.kind === "tool") {
			if (step.name !== "handoff") addCall(step);
		} else if (step.kind === "summary" && isRecord(step)) {
			for (const item of [...messagesIn(step), ...materialIn(step).reverse()]) {
				add(item.file ? fileKey(item.file) : item.text, item);
			}
		} else if (tokens(step.text) >= SHORTEST_MESSAGE && !isRemark(step)) add(step.text, { step, ...messageIn(step) });
	}
	return [...items.values()];
}

function messageIn(step: Exclude<Step, ToolStep>): Quoted {
	const skill = parseSkillBlock(step.text);
	if (skill) return { label: "skill", subject: skill.location, text: skill.content };
	if (step.kind === "extension") return { label: `not the user, ${step.source}`, text: step.text };
	if (step.kind === "summary") return { label: "agent's notes", text: lastingPartOf(step.text) };
	return { label: step.kind, text: step.text };
}

/** The longer messages of an earlier record. They are read from its text, which redactions have reached. */
function messagesIn(record: Step): Copied[] {
	return entriesIn(record.text)
		.filter(({ title, label }) => title === SECTIONS.conversation[0] && !label.includes(", cut from "))
		.flatMap(({ label, text }) => (tokens(text) >= SHORTEST_MESSAGE ? { step: record, label, text } : []));
}

/** Most useful first. */
export function materialIn(record: Step): Copied[] {
	return entriesIn(record.text).flatMap(({ title, label, subject, text }) => {
		if (title !== SECTIONS.material[0] || !text) return [];
		const isWholeFile = subject !== undefined && label.startsWith("file, ") && !/\b(lines?|cut) /.test(label);
		const ageless = label.replace(/, (?:\d+ calls? ago|as it is now|kept at [^,]*)/g, "");
		const file = isWholeFile ? { path: subject } : undefined;
		return { step: record, label: `${ageless}, ${CARRIED_OVER}`, subject, text, file };
	});
}

export function labelOfFile(lines: Lines | undefined, state: string): string {
	return lines ? `file, ${nameOfLines(lines)}, ${state}` : `file, ${state}`;
}

export function nameOfLines([from, to]: Lines): string {
	return Number.isFinite(to) ? `lines ${from}-${to}` : `from line ${from}`;
}

function linesRead({ args: { offset, limit, path } }: ToolStep, given: string): Lines | undefined {
	// Some read tools take the lines after the path.
	const from = Number(offset ?? `${path ?? given}`.slice(given.length).match(/\d+/)?.[0]);
	return from || limit ? [from || 1, (from || 1) + (Number(limit) || Number.POSITIVE_INFINITY) - 1] : undefined;
}

function replacementsIn(args: ToolStep["args"]): [old: string, now: string][] {
	const edits: Record<string, unknown>[] = Array.isArray(args.edits) ? args.edits : [args];
	return edits.flatMap((edit) =>
		typeof edit?.oldText === "string" && typeof edit.newText === "string" ? [[edit.oldText, edit.newText]] : [],
	);
}

function argumentsBeside(subject: string, { args }: ToolStep): string[] {
	const others = Object.entries(args).filter(
		([key, value]) => value !== subject && key !== "path" && key !== "timeout",
	);
	return argumentLines(Object.fromEntries(others), "");
}
