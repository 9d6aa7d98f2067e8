/** Which of the conversation a record shows, and which of it is carried to later hops. */
import { type ConversationItem, isUsers } from "../../shared/session/facts.ts";
import { counted, head, oneLine, sum, tokens } from "../../shared/text/text.ts";
import { startAndEnd, wholeLinesAtEnd } from "./cuts.ts";
import type { Entry, Page } from "./page.ts";

/** Shares of the budget. `shortForms` is a part of `requests`. */
const SHARE = { open: 0.3, lastReply: 0.6, requests: 0.3, shortForms: 0.8, questions: 0.1, plans: 0.35, notes: 0.15 };
const TOKENS = { shortForm: 70, bareAnswer: 4, choice: 75, question: 600, options: 120, identity: 10 };
const CARRIED_TOKENS = { requests: 30_000, others: 20_000, eachMessage: 8000, storedFields: 15 };
const NEWEST_REQUESTS = 5;
/** Notes speak in the present tense, so older ones would look current. */
const OLD_AFTER_MESSAGES = 10;
const NUMBERED = /^(?:#{1,6} |- )?[*_]{0,2}(?:\p{L}{1,10} ?)?(\d{1,2})(?:[.):]\D|[．、）])/gmu;
const QUESTION_MARK = /[?؟][*_)"]*(?:\s|$)|？/;

const AUTHORS: Record<ConversationItem["kind"], string> = {
	user: "user",
	edit: "the agent's notes, as the user edited them",
	reply: "agent",
	proposal: "agent",
	question: "agent asked",
	answer: "answer",
	notes: "agent's notes",
	extension: "not the user",
};

type Message = ConversationItem & Entry;

/** What was sent in the user's name, by whomever. */
function isRequest(item: ConversationItem): boolean {
	return isUsers(item) || item.detail === "extension" || item.detail === "prompt template";
}

const isReply = ({ kind }: ConversationItem): boolean => kind === "reply" || kind === "proposal";

export function messagesOf(items: ConversationItem[]): Message[] {
	return items.map((item, place) => {
		const isOld = item.kind === "notes" && items.length - place > OLD_AFTER_MESSAGES;
		const label = [AUTHORS[item.kind], item.detail, isOld && "much has happened since"].filter(Boolean).join(", ");
		return {
			...item,
			section: "conversation",
			place,
			label,
			identity: `${item.kind} ${item.time || item.ref} ${head(item.text, TOKENS.identity)}`,
			cut: startAndEnd,
		};
	});
}

/** Newest first, and of the same text only the last. A short answer means something else each time, so all count. */
function withoutRepeats<T extends ConversationItem>(items: T[]): T[] {
	const last = new Map(items.map((item) => [item.text, item]));
	const isAnswer = (item: T): boolean => isUsers(item) && tokens(item.text) <= TOKENS.shortForm;
	return items.filter((item) => isAnswer(item) || last.get(item.text) === item).reverse();
}

/** The request in hand and the last reply, which come before all else. */
export function addLastExchange(page: Page, messages: Message[]): Set<Message> {
	const [request, reply] = [messages.findLast(isRequest), messages.findLast(isReply)];
	const [forRequest, forReply] = [page.allow(SHARE.open), page.allow(SHARE.lastReply)];
	if (request) forRequest.upTo(request, forRequest.left);
	if (reply) forReply.upTo(reply, forReply.left);
	return new Set([request, reply].filter((message) => message !== undefined));
}

/** Each request in short, and then whole, shortest first. So a paste is cut before a typed answer. */
export function addRequests(page: Page, messages: Message[], alreadyDropped: number): void {
	const room = page.allow(SHARE.requests);
	const reserve = room.left * (1 - SHARE.shortForms);
	const wanted = lastingFirst(withoutRepeats(messages.filter(isRequest))).filter((message) => !page.has(message));
	const shown = wanted.filter((message) => room.left > reserve && room.upTo(message, TOKENS.shortForm));
	const cut = shown.toSorted((a, b) => a.text.length - b.text.length).filter((message) => !room.whole(message));
	const extra = room.left / cut.length;
	for (const message of cut) room.upTo(message, TOKENS.shortForm + extra);

	const forQuestions = page.allow(SHARE.questions);
	for (const answer of messages.filter((message) => isUsers(message) && page.has(message)).reverse()) {
		const question = questionBefore(answer, messages);
		if (question && !page.has(question)) forQuestions.upTo(question, TOKENS.question);
	}
	const missing = alreadyDropped + messages.filter((message) => isUsers(message) && !page.has(message)).length;
	if (missing > 0) page.countLeftOut("conversation", counted(missing, "user message"));
}

/**
 * The order in which requests outlast a lack of room, given them newest first: the newest few, the first, and then
 * those whose words the others share least. That tells a standing rule from hundreds of chores, in any language.
 */
function lastingFirst<T extends ConversationItem>(requests: T[]): T[] {
	const words = requests.map(({ text }) => [
		...new Set(
			text
				.slice(0, 1000)
				.toLowerCase()
				.match(/\p{L}{1,6}/gu),
		),
	]);
	const holders = Map.groupBy(words.flat(), (word) => word);
	const ranked = requests.map((request, age) => {
		const shares = (words[age] ?? []).map((word) => 1 / (holders.get(word)?.length ?? 1));
		const isSure = age < NEWEST_REQUESTS || age === requests.length - 1;
		return { request, rarity: isSure ? 1 : sum(shares) / (shares.length + 1) };
	});
	return ranked.sort((a, b) => b.rarity - a.rarity).map(({ request }) => request);
}

/** The end of the reply that `answer` follows, from its first question on. Nothing if it asked none. */
function questionBefore(answer: Message, messages: Message[]): Entry | undefined {
	let at = answer.place - 1;
	// A goal can answer a reply with a handoff's notes between them.
	while (messages[at]?.kind === "notes" || messages[at]?.kind === "extension") at--;
	const asked = messages[at];
	if (!asked || isUsers(asked)) return undefined;
	if (asked.kind === "question") return asked;
	const options = wholeLinesAtEnd(asked.text, TOKENS.options);
	const parts = wholeLinesAtEnd(asked.text, TOKENS.question).split(/(?<=\n\n)/);
	const first = parts.findIndex((part) => QUESTION_MARK.test(part));
	const questions = first < 0 ? "" : parts.slice(first).join("");
	// "2" or "the second" makes sense only beside the options, which may stand before the question.
	const isBare = tokens(answer.text) <= TOKENS.bareAnswer || (questions && tokens(answer.text) < 2 * TOKENS.bareAnswer);
	const text = isBare && options.length > questions.length ? options : questions;
	return text ? { ...asked, text, label: text === asked.text ? asked.label : "agent, the end of a reply" } : undefined;
}

/** Numbered lists that may still be followed: the newest proposal, and the one that was last chosen from by number. */
function openPlans<T extends ConversationItem>(items: T[], goal: string): T[] {
	const choicesIn = (text: string): string[] => (tokens(text) <= TOKENS.choice && text.match(/\b\d{1,2}\b/g)) || [];
	const choices = new Set(choicesIn(goal));
	let [newest, chosen]: (T | undefined)[] = [];
	for (const item of items.toReversed()) {
		if (item.kind === "user") for (const choice of choicesIn(item.text)) choices.add(choice);
		const numbers =
			item.kind === "proposal" ? Array.from(item.text.matchAll(NUMBERED), ([, number = ""]) => number) : [];
		if (numbers.length < 2) continue;
		newest ??= item;
		if (numbers.some((number) => choices.has(number))) chosen ??= item;
	}
	return [...new Set([chosen, newest])].filter((item) => item !== undefined);
}

/** A plan that is too long still has to name all of its points. */
function startOfEachPoint(plan: string, limit: number): string {
	if (tokens(plan) <= limit) return plan;
	const starts = [0, ...Array.from(plan.matchAll(NUMBERED), ({ index }) => index)];
	return starts.map((start, at) => oneLine(plan.slice(start, starts[at + 1]), limit / starts.length - 1)).join("\n");
}

/** Open plans, and earlier notes and summaries, which may be all that is left of a decision. */
export function addPlansAndNotes(page: Page, messages: Message[], goal: string, lastExchange: Set<Message>): void {
	const forPlans = page.allow(SHARE.plans);
	const plans = openPlans(messages, goal).filter((plan) => !lastExchange.has(plan));
	for (const plan of plans) forPlans.upTo({ ...plan, cut: startOfEachPoint }, forPlans.left);
	const forNotes = page.allow(SHARE.notes);
	const [newest, ...older] = withoutRepeats(messages.filter(({ kind }) => kind === "notes"));
	if (newest) forNotes.upTo(newest, forNotes.left);
	for (const notes of older) forNotes.whole(notes);
}

/** Replies and extensions' messages, newest first. Each is whole or absent. */
export function addReplies(page: Page, messages: Message[], share: number): void {
	const room = page.allow(share);
	const most = room.left;
	const replies = messages.filter((each) => isReply(each) || (each.kind === "extension" && !isRequest(each)));
	for (const reply of withoutRepeats(replies))
		if (!room.whole(reply) && tokens(reply.text) < most && tokens(reply.text) > room.left) break;
}

/** More is carried than a record shows, so that one hop through a small model loses nothing for good. */
export function carriedConversation(items: ConversationItem[]): ConversationItem[] {
	const kept = new Set<ConversationItem>();
	function keep(ranked: ConversationItem[], budget: number): void {
		let room = budget;
		for (const item of new Set(ranked)) {
			const size = Math.min(tokens(item.text), CARRIED_TOKENS.eachMessage) + CARRIED_TOKENS.storedFields;
			if (size > room) continue;
			room -= size;
			kept.add(item);
		}
	}
	const newestFirst = items.toReversed();
	keep(lastingFirst(newestFirst.filter(isUsers)), CARRIED_TOKENS.requests);
	const lasting = newestFirst.filter(({ kind }) => kind === "notes" || kind === "question");
	keep([...openPlans(items, ""), ...lasting, ...newestFirst.filter((item) => !isUsers(item))], CARRIED_TOKENS.others);
	return items
		.filter((item) => kept.has(item))
		.map((item) => ({ ...item, text: startAndEnd(item.text, CARRIED_TOKENS.eachMessage) }));
}
