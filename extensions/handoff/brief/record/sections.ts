/** The sections of a record, in the order in which they are read. */
import type { Section } from "./section.ts";
import { attachments } from "./sections/attachments.ts";
import { commands } from "./sections/commands.ts";
import { conversation } from "./sections/conversation.ts";
import { excerpts } from "./sections/excerpts.ts";
import { files } from "./sections/files.ts";
import { git } from "./sections/git.ts";
import { latest } from "./sections/latest.ts";
import { lineage } from "./sections/lineage.ts";
import { skills } from "./sections/skills.ts";
import { todos } from "./sections/todos.ts";

export const SECTIONS: Section[] = [
	conversation,
	excerpts,
	files,
	git,
	skills,
	todos,
	attachments,
	commands,
	latest,
	lineage,
];
