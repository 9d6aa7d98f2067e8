/** The record as a model reads it: everything that code can copy exactly, within a fixed budget. */

import type { ImageContent } from "@earendil-works/pi-ai";
import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Facts, SessionRef } from "../../../shared/facts.ts";
import { maskAndStripEscapes } from "../../../shared/mask.ts";
import type { Session } from "../../../shared/session-file.ts";
import { argumentLines, type Step, stepsOfEntries } from "../../../shared/steps.ts";
import { locationOf } from "../../../shared/stored.ts";
import { clip, counted, tokens } from "../../../shared/text.ts";
import { changedBy } from "../../../shared/touched-files.ts";
import { fitLines, fitSections } from "./budget.ts";
import { renderChecks } from "./checks.ts";
import { collectFacts } from "./facts.ts";
import { renderFiles } from "./files.ts";
import { type GitState, readGit, renderGit } from "./git.ts";
import { fitWords, renderSaying } from "./words.ts";

const SUBSTANTIVE_TOKENS = 40;
const LATEST_ITEMS = 6;

interface RecordSource {
	/** Tells the model what it is reading. */
	preface: string;
	facts: Facts;
	steps: Step[];
	cwd: string;
	git?: GitState;
}

export interface RecordOrder {
	/** The whole session. */
	session: Session;
	/** The entries of its branch that the record covers. What reaches the reader in another way is not among them. */
	entries: SessionEntry[];
	/** Empty if nobody gave one. */
	goal: string;
	notes: string;
	/** The most tokens that the text may have. */
	budget: number;
	/** The heading, and what the reader is to make of the record. Not quoted. */
	preface: string;
	/** A request that the reader gets anyway, such as a relay's task. It is carried, but not shown. */
	omit?: string;
	/** Notes from other extensions. */
	attachments: { title: string; text: string }[];
	/** Whether the reader has `session_query`. */
	canQuery: boolean;
	/** Runs git. Without it the record has no git state, as for an import. */
	exec?: ExtensionAPI["exec"];
}

export interface BuiltRecord {
	text: string;
	facts: Facts;
	/** Those of the open request. */
	images: ImageContent[];
	/** Masked, for the card. */
	lastReply: string;
}

export async function buildRecord(order: RecordOrder): Promise<BuiltRecord> {
	const { session, entries, preface, budget, omit, exec } = order;
	const steps = stepsOfEntries(entries);
	const facts = collectFacts({ ...session, entries }, steps);
	const cwd = session.header.cwd ?? "";
	const shown = { ...facts, words: facts.words.filter(({ text }) => text !== omit) };
	const git = exec && (await readGit(exec, cwd, facts.startedAt));
	const lastReply = maskAndStripEscapes(lastReplies(steps).at(-1)?.text ?? "").trim();
	return { text: renderRecord({ preface, facts: shown, steps, cwd, git }, budget), facts, images: [], lastReply };
}

export function renderRecord({ preface, facts, steps, cwd, git }: RecordSource, budget: number): string {
	const replies = lastReplies(steps);
	const reply = replies.map(({ text }) => maskAndStripEscapes(text).trim()).join("\n\n");
	const lastAt = replies.at(-1)?.at ?? 0;
	const isOvertaken = steps.some(({ kind, at }) => kind === "user" && at > lastAt);
	const files = (list: "modified" | "read", share: number, cap: number) => ({
		open: `<${list}-files>`,
		close: `</${list}-files>`,
		render: (room: number) => renderFiles(facts[list], facts.dropped[list], cwd, room),
		share,
		cap,
	});
	const text = fitSections(
		{
			modified: files("modified", 0.14, 0.3),
			words: {
				open: "## The user's words, oldest first\nVerbatim history: later words override earlier ones, and a request may be done already.",
				render: (room) => renderWords(facts, room),
				share: 0.58,
				cap: 1,
			},
			reply: {
				open: `## The agent's last reply${isOvertaken ? ", from before the user's last message" : ""}`,
				render: (room) => clip(reply, room),
				share: 0.08,
				cap: 0.2,
			},
			checks: {
				open: "## Last test, build and check runs, newest first",
				render: (room) => renderChecks(facts.checks, room),
				share: 0.07,
				cap: 0.15,
			},
			git: { open: "## Git", render: (room) => (git ? renderGit(git, room) : ""), share: 0.06, cap: 0.12 },
			lineage: { open: "## Earlier sessions", render: (room) => renderLineage(facts, room), share: 0.04, cap: 0.1 },
			read: files("read", 0.03, 0.1),
			latest: {
				open: "## The latest work, oldest first",
				render: (room) =>
					renderLatest(
						steps.filter((step) => !replies.includes(step)),
						room,
					),
				share: 0,
				cap: 0.3,
			},
		},
		budget - tokens(`${preface}\n\n`),
	);
	const { words, latest, modified, read, checks, lineage } = text;
	return [`${preface}\n\n`, words, latest, text.reply, modified, read, text.git, checks, lineage].join("").trim();
}

/** The last reply, led by the last one of substance if it is a mere "Done." */
function lastReplies(steps: Step[]): Step[] {
	const replies = steps.filter((step) => step.kind === "agent" && !step.interrupted).slice(-4);
	const substantive = replies.findLast(({ text }) => tokens(text) >= SUBSTANTIVE_TOKENS);
	return replies.filter((step) => step === substantive || step === replies.at(-1));
}

function renderWords({ words, dropped }: Facts, budget: number): string {
	const note = (count: number): string => `[${counted(count, "message")} left out; session_query finds them]`;
	const kept = fitWords(words, budget - tokens(note(words.length + dropped.words)));
	const missing = words.length - kept.length + dropped.words;
	return [...(missing > 0 ? [note(missing)] : []), ...kept.map(renderSaying)].join("\n");
}

function renderLineage({ lineage, imports }: Facts, budget: number): string {
	const line = (role: string, ref: SessionRef): string => `- ${role}: ${maskAndStripEscapes(locationOf(ref))}`;
	const lines = [
		...lineage.slice(0, 1).map((ref) => line("parent", ref)),
		...imports.map((ref) => line("imported", ref)),
		...lineage.slice(1).map((ref) => line("before that", ref)),
	];
	return fitLines(lines, budget, "session");
}

function renderLatest(steps: Step[], budget: number): string {
	const count = Math.min(LATEST_ITEMS, Math.floor(budget / 80));
	if (count === 0) return "";
	const latest = steps
		.filter((step) => step.kind === "agent" || (step.kind === "tool" && changedBy(step).length > 0))
		.slice(-count);
	return latest
		.map((step) =>
			step.kind === "tool" ? `[${step.name}] ${argumentLines(step.args, "").join("\n")}` : `[agent] ${step.text}`,
		)
		.map((item) => clip(maskAndStripEscapes(item), budget / latest.length - 1))
		.join("\n");
}
