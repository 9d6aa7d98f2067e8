/** Where things stand: files, git, skills, todo items, other extensions' notes and earlier sessions. */
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Facts } from "../../shared/session/facts.ts";
import { locationOf } from "../../shared/session/stored.ts";
import { firstLines, firstPaths } from "./cuts.ts";
import type { Checkout } from "./git-state.ts";
import type { Entry, Page, Section } from "./page.ts";

const SHARE = { changed: 0.08, read: 0.02, eachList: 0.12 };
const TOKENS = { line: 100, changes: 150, stashes: 50, commits: 120, attachment: 500 };
/** More than a record could show. */
const MOST_CHECKED_FILES = 2000;
const MOST_SESSIONS = 4;
const CONFLICT = /^(U.|.U|AA|DD) /;

/** A section that another extension adds to the record. */
export interface Attachment {
	title: string;
	text: string;
}

export interface State {
	facts: Facts;
	/** Empty if it is not known. */
	cwd: string;
	checkouts: Checkout[];
	attachments: Attachment[];
	canQuery: boolean;
}

type Row = Pick<Entry, "label" | "subject" | "text" | "cut"> & { most?: number };

export function addState(page: Page, { facts, cwd, checkouts, attachments, canQuery }: State): void {
	function addList(section: Section, rows: Row[], leftOut = 0): void {
		const room = page.allow(SHARE.eachList + (section === "files" ? SHARE.changed : 0));
		const filled = rows.filter(({ text }) => text);
		const added = filled.filter((row, place) => room.upTo({ ...row, section, place }, row.most ?? TOKENS.line));
		const missing = filled.length - added.length + leftOut;
		if (missing > 0) page.countLeftOut(section, `${missing} more`);
	}
	const rows = (label: string, texts: string[]): Row[] => texts.map((text) => ({ label, text }));

	addList("files", fileRows(facts, cwd, page.budget));
	addList(
		"git",
		checkouts.flatMap((checkout) => gitRows(checkout, new Set(facts.modified))),
	);
	addList("skills", rows("skill", facts.skills));
	addList("todos", rows(" ", facts.todos));
	// Each gets its part, so that one long note cannot push out the others.
	const most = Math.min(TOKENS.attachment, (page.budget * SHARE.eachList) / (attachments.length + 0.5));
	addList(
		"attachments",
		attachments.map(({ title, text }) => ({ label: "extension", text: `${title}\n${text}`, most })),
	);
	const lineage = facts.lineage.map(locationOf);
	const sessions = [
		...rows("parent", lineage.slice(0, 1)),
		...rows("imported", facts.imports.map(locationOf)),
		...rows("before that", lineage.slice(1)),
	];
	if (canQuery) addList("sessions", sessions.slice(0, MOST_SESSIONS), Math.max(0, sessions.length - MOST_SESSIONS));
}

function fileRows({ modified, read, dropped }: Facts, cwd: string, budget: number): Row[] {
	const isGone = (path: string, at: number): boolean =>
		cwd !== "" && at < MOST_CHECKED_FILES && !existsSync(resolve(cwd, path));
	const { present = [], gone = [] } = Object.groupBy(modified, (path, at) => (isGone(path, at) ? "gone" : "present"));
	const row = (label: string, paths: string[], rest: number, share: number): Row => ({
		label,
		text: paths.join("\n"),
		most: budget * share,
		cut: (text, limit) => firstPaths(text, limit, rest),
	});
	return [
		row("changed", present, dropped.modified, SHARE.changed),
		row("changed, not on disk now", gone, present.length > 0 ? 0 : dropped.modified, SHARE.changed),
		row("only read", read, dropped.read, SHARE.read),
	];
}

/** Git also shows what was changed through the shell. */
function gitRows(checkout: Checkout, listed: Set<string>): Row[] {
	const { root, branch, head, paused, changes, stashes, commits, committedFiles } = checkout;
	const { conflicts = [], others = [] } = Object.groupBy(changes ?? [], (line) =>
		CONFLICT.test(line) ? "conflicts" : "others",
	);
	const summary = [
		...paused.map((operation) => `${operation} in progress`),
		conflicts.length > 0 && `${conflicts.length} in conflict`,
		branch && `branch ${branch}`,
		changes?.length === 0 && "nothing uncommitted",
		!changes && "status could not be read",
		head && `HEAD ${head}`,
	];
	const list = (label: string, lines: string[], most: number): Row => ({
		label,
		text: lines.join("\n"),
		most,
		cut: firstLines,
	});
	const unlisted = committedFiles.filter((path) => !listed.has(path));
	return [
		{ label: `checkout ${root}`, text: summary.filter(Boolean).join("; ") },
		{ ...list("uncommitted", [...conflicts, ...others], TOKENS.changes), subject: "git status --short" },
		list("stashed", stashes, TOKENS.stashes),
		list("commits since the work began", commits, TOKENS.commits),
		{ ...list("other files in those commits", unlisted, TOKENS.changes), cut: firstPaths },
	];
}
