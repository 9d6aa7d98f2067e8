/** The skills that were loaded. Their text is on disk, so the path is enough. */
import { parseSkillBlock } from "@earendil-works/pi-coding-agent";
import { callsOf, type Step } from "../../../../shared/steps.ts";
import { readBy } from "../../../../shared/touched-files.ts";
import { type Section, WORTH } from "../section.ts";
import { commandOf, commandsIn } from "../shell.ts";

const SKILL_FILE = /(?:^|[/\\])(?:SKILL|skills[/\\][^/\\]+)\.md$/;
const PATH_TOKENS = 80;

export const skills: Section = {
	title: "Skills in use",
	intro: () => "Read one again before you go on with work that it covers.",
	cap: 0.2,
	offers: ({ facts }) =>
		facts.skills.map((text, place) => ({ place, worth: WORTH.state - place, label: "skill", text, most: PATH_TOKENS })),
};

/** Oldest first: those that the user invoked, and those that the agent read. */
export function skillsIn(steps: Step[]): string[] {
	return steps.flatMap((step) => {
		if (step.kind !== "tool") return parseSkillBlock(step.text)?.location ?? [];
		const printed = commandsIn(commandOf(step) ?? "").flatMap(([program, path]) => (program === "cat" && path) || []);
		return [...callsOf([step]).flatMap(readBy), ...printed].filter((path) => SKILL_FILE.test(path));
	});
}
