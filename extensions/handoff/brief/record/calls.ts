/** The last tool calls in order, with the agent's remarks between them. Quoted, and never judged. */
import { type Call, type Step, subjectOf } from "../../../shared/steps.ts";
import { clip } from "../../../shared/text.ts";
import { changedBy, editOf, readBy } from "../../../shared/touched-files.ts";
import { holdsFinding, isAsking, isRemark } from "./conversation-items.ts";
import { lastLines } from "./cuts.ts";
import { type Offer, roominess, type Section, type Source, WORTH } from "./section.ts";
import { commandOf, endingOf, fromProject, outputOf, storedForm } from "./shell.ts";

/** How many calls are offered, and what is left of a call's worth for each later one. */
const AFTER_A_REPLY = { calls: 10, fading: 0.88 };
/** In the middle of a run the calls are all there is to go on. */
const MID_RUN = { calls: 18, fading: 0.93 };
const TOKENS = { subject: 70, shortOutput: 30, output: 150, remark: 150 };
/** Of the calls inside one script. */
const MOST_NESTED = 8;

export const latest: Section = {
	title: "The last tool calls, oldest first",
	intro: () => "Each with the end of its output, or what it wrote. An exit code is that of a line's last command.",
	cap: 0.5,
	offers,
};

function reachOf(steps: Step[]): typeof MID_RUN {
	const last = steps.findLast((step) => step.kind === "agent" || step.kind === "tool");
	return last?.kind === "agent" && last.isClosing ? AFTER_A_REPLY : MID_RUN;
}

/** The steps that the section draws on. */
export function latestSteps(source: Source): Step[] {
	const { steps } = source;
	const count = Math.round(reachOf(steps).calls * roominess(source));
	const [first] = steps.filter((step) => step.kind === "tool").slice(-count);
	return first ? steps.slice(steps.indexOf(first)) : [];
}

function offers(source: Source): Offer[] {
	const steps = latestSteps(source);
	const { fading } = reachOf(source.steps);
	const lastRequest = steps.findLast((step) => step.kind === "user");
	let age = steps.filter((step) => step.kind === "tool").length;
	return steps.flatMap((step, place): Offer[] => {
		if (step.kind === "tool") age--;
		const freshness = fading ** age;
		if (step === lastRequest && age > 0) {
			return [
				{
					place,
					worth: WORTH.state * freshness,
					label: "the last user message above was sent at this point",
					text: "",
					most: 0,
				},
			];
		}
		if (isRemark(step)) {
			// A finding outlasts its calls, while a mere announcement makes no sense without them.
			const worth = WORTH.state * (holdsFinding(step) ? Math.sqrt(freshness) : freshness);
			return [{ place, worth, label: "agent", text: step.text, most: TOKENS.remark }];
		}
		if (step.kind !== "tool" || isAsking(step) || step.name === "handoff") return [];
		// pi keeps no output of the calls inside a script, so they come before the script's own.
		return [...step.nested.slice(-MOST_NESTED), step].flatMap((call, at, calls) =>
			callOffers(call, place + at / calls.length, freshness, source).map((offer) =>
				call === step ? offer : { ...offer, label: `${offer.label}, inside the next ${step.name} call` },
			),
		);
	});
}

function callOffers(call: Call, place: number, freshness: number, { cwd, facts }: Source): Offer[] {
	const isHabit = facts.commands.some(({ command, runs }) => runs > 1 && command === storedForm(call));
	const head = {
		place,
		worth: Math.max(WORTH.state * freshness, isHabit ? WORTH.words : 0),
		label: [call.name, endingOf(call)].filter(Boolean).join(", "),
		subject: { text: fromProject(commandOf(call) ?? subjectOf(call), cwd), most: TOKENS.subject },
	};
	const longer = { ...head, worth: WORTH.words * freshness ** 2, most: TOKENS.output };
	const bare = { ...head, text: "", most: 0 };
	if (readBy(call).length > 0) return [bare];
	if (changedBy(call).length > 0) {
		const { added } = editOf(call);
		return [bare, { ...longer, text: added, cut: clip, onlyIfNew: added }];
	}
	const output = { text: outputOf(call), cut: lastLines };
	return [
		{ ...head, ...output, most: TOKENS.shortOutput },
		{ ...longer, ...output },
	];
}
