/** The user's words: collecting them from a session, and fitting them into a budget with the least loss. */
import { parseSkillBlock } from "@earendil-works/pi-coding-agent";
import type { Saying } from "../../../shared/facts.ts";
import { maskAndStripEscapes } from "../../../shared/mask.ts";
import { argumentLines, type Step } from "../../../shared/steps.ts";
import { clip, oneLine, tail, tokens } from "../../../shared/text.ts";

const ASK_TOOL =
	/^(ask|ask_?(user|human)\w*|ask_?\w*questions?|questions?|questionnaire|interview|request_?user_?input)$/i;
const ASSENT = /^(ok(ay)?|y(es|ep|eah)?|no(pe)?|sure|go( ahead)?|do (it|that)|let['’]s do|approved?|lgtm|\d)\b/i;
const RULE =
	/\b(never|always|must|only|do ?n[o'’]?t|should(n['’]?t)?|avoid|instead|without|prefer|make sure|remember|keep|stop|before|no)\b|말고|지 ?마|반드시|항상|절대|不要|必须|禁止|ないで|必ず/i;
/** No message is clipped below this many tokens while another could be dropped instead. */
const SHORTEST_CLIP = 60;
const QUESTION_TOKENS = 45;
const LONG_TEXT_TOKENS = 75;

/** `earlier` holds the words from previous hops, so that a text which recurs across hops also stands once. */
export function collectWords(steps: Step[], earlier: Saying[]): Saying[] {
	const words = [...earlier];
	const seenLines = new Set(earlier.flatMap(({ text }) => text.split("\n")));
	let reply = "";
	for (const step of steps) {
		if (step.kind === "agent") reply = step.text;
		if (step.kind === "tool" && step.outcome === "ok" && ASK_TOOL.test(step.name)) {
			words.push({
				text: maskAndStripEscapes(step.text),
				asked: oneLine(maskAndStripEscapes(argumentLines(step.args, "").join(" ")), QUESTION_TOKENS),
			});
		}
		if (step.kind !== "user") continue;
		const text =
			withoutRepeats(maskAndStripEscapes(asTyped(step.text)).trim(), seenLines) + " [image]".repeat(step.images.length);
		const asked = questionBehind(text, reply);
		const isMistypedCommand = /^\/[\w-]*$/.test(text) && !asked;
		if (!isMistypedCommand) words.push({ text, asked });
		reply = "";
	}
	return words;
}

function asTyped(text: string): string {
	const skill = parseSkillBlock(text);
	return skill ? `/skill:${skill.name} ${skill.userMessage ?? ""}` : text;
}

/** Shrinks a long text that mostly stood before to its first line and the lines that are new. */
function withoutRepeats(text: string, seen: Set<string>): string {
	if (tokens(text) < LONG_TEXT_TOKENS) return text;
	const [first = "", ...rest] = text.split("\n");
	const fresh = rest.filter((line) => !seen.has(line) && line.trim());
	const opening = seen.has(first) ? oneLine(first, 25) : first;
	for (const line of [first, ...rest]) seen.add(line);
	const shrunk = [`${opening} [lines given earlier are left out]`, ...fresh].join("\n");
	return tokens(shrunk) < tokens(text) * 0.6 ? shrunk : text;
}

function questionBehind(text: string, reply: string): string | undefined {
	if (tokens(text) > 7 || !reply) return undefined;
	const end = tail(maskAndStripEscapes(reply), 150).trim();
	const mark = Math.max(end.lastIndexOf("?"), end.lastIndexOf("？"));
	if (mark < 0) return ASSENT.test(text) ? tail(end.replace(/\s+/g, " "), QUESTION_TOKENS) : undefined;
	return clip(end.slice(end.lastIndexOf("\n", mark) + 1).replace(/\s+/g, " "), QUESTION_TOKENS);
}

export function renderSaying({ text, asked }: Saying): string {
	return `- ${asked ? `[agent: ${asked}] ` : ""}${text.replaceAll("\n", "\n  ")}`;
}

/** Clips the longest messages first. Only when all are short does it drop some, the least telling first. */
export function fitWords(words: Saying[], budget: number): Saying[] {
	const lastSaid = new Map(words.map(({ text }, at) => [text, at]));
	const items = words.map((saying, at) => {
		const isRecent = at >= words.length - 3;
		const isRule = RULE.test(saying.text);
		const isNoise = !saying.asked && (lastSaid.get(saying.text) !== at || (!isRule && tokens(saying.text) < 4));
		const rank = isRecent ? 4 : at === 0 ? 3 : isNoise ? 0 : isRule ? 2 : 1;
		const frame = tokens(renderSaying({ ...saying, text: "" })) + 0.25;
		return { saying, at, rank, frame, size: tokens(renderSaying(saying)) + 0.25, weight: isRecent || at === 0 ? 3 : 1 };
	});
	type Item = (typeof items)[number];
	const cost = (item: Item, limit: number): number => Math.min(item.size, item.frame + limit * item.weight);

	const kept: Item[] = [];
	let room = budget;
	for (const item of items.toSorted((a, b) => b.rank - a.rank || b.at - a.at)) {
		if (cost(item, SHORTEST_CLIP) > room) continue;
		room -= cost(item, SHORTEST_CLIP);
		kept.push(item);
	}
	let [limit, tooLong] = [SHORTEST_CLIP, budget + 1];
	while (tooLong - limit > 1) {
		const middle = (limit + tooLong) / 2;
		if (kept.reduce((sum, item) => sum + cost(item, middle), 0) <= budget) limit = middle;
		else tooLong = middle;
	}
	return kept
		.sort((a, b) => a.at - b.at)
		.map((item) => {
			const allowed = cost(item, limit);
			return allowed === item.size
				? item.saying
				: { ...item.saying, text: abridge(item.saying.text, allowed - item.frame) };
		});
}

/** Keeps whole sentences: the first and the last, then those worded as rules, then the rest from the top. */
function abridge(text: string, budget: number): string {
	const sentences = text.split(/(?<=\n|[.!?] )(?=[^\n])/);
	const rank = (sentence: string, at: number): number => {
		if (at === 0 || at === sentences.length - 1) return 3;
		if (/^\s{2}|[{};=|]/.test(sentence)) return 0;
		return RULE.test(sentence) ? 2 : 1;
	};
	const gap = "[…] ";
	const longest = budget / Math.min(sentences.length, 2.5) - 3;
	const excess = tokens(text) - budget + sentences.length;
	const kept = new Map<number, string>();
	let room = budget;
	const ranked = sentences.map((sentence, at) => ({ sentence, at, rank: rank(sentence, at) }));
	for (const { sentence, at } of ranked.sort((a, b) => b.rank - a.rank)) {
		// One long sentence may take all the room that the others leave.
		const part = clip(sentence, Math.max(longest, tokens(sentence) - excess));
		// Line breaks are indented when rendered, and a part that starts a new run needs a gap marker.
		const size = tokens(part.replaceAll("\n", "\n  ")) + (at === 0 || kept.has(at - 1) ? 0 : tokens(gap));
		if (size > room) continue;
		room -= size;
		kept.set(at, part);
	}
	return [...kept]
		.sort(([a], [b]) => a - b)
		.map(([at, part]) => (at === 0 || kept.has(at - 1) ? part : gap + part))
		.join("");
}
