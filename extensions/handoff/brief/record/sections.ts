/** The sections of a record, in the order in which they are read. */

import { latest } from "./calls.ts";
import { conversation } from "./conversation.ts";
import type { Section } from "./section.ts";
import { attachments } from "./sections/attachments.ts";
import { commands } from "./sections/commands.ts";
import { excerpts } from "./sections/excerpts.ts";
import { git } from "./sections/git.ts";
import { lineage } from "./sections/lineage.ts";
import { skills } from "./sections/skills.ts";
import { files } from "./state.ts";
import { todos } from "./todos.ts";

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
