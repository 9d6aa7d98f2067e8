/**
 * Entries that the user struck out of a record. An idle session's log cannot be edited, so the record stays there as it
 * was written, and they are taken out wherever it is read.
 */
import { getLatestCompactionEntry, type SessionEntry } from "@earendil-works/pi-coding-agent";
import { type AgentMessage, isRecord, type Step } from "../../shared/session/steps.ts";
import { allOf, arrivalOf, dataOf, RECORD_MESSAGE } from "../../shared/session/stored.ts";
import { withoutEntries } from "./page.ts";

/** The positions of those entries in the record of the handoff `id`. */
export function struckIn(branch: SessionEntry[], id: string | undefined): number[] {
	return allOf("handoff-struck", branch).findLast((struck) => struck.id === id)?.positions ?? [];
}

/** What no later record may show again. */
export function struckKeys(branch: SessionEntry[]): string[] {
	const latest = new Map(allOf("handoff-struck", branch).map(({ id, keys }) => [id, keys]));
	return [...allOf(RECORD_MESSAGE, branch).map(({ facts }) => facts.struck ?? []), ...latest.values()].flat();
}

/** `summary` is the latest. One of pi's may repeat a record, but then those entries are out already. */
export function summaryWithoutStruck(summary: string, branch: SessionEntry[]): string {
	const entry = getLatestCompactionEntry(branch);
	return entry ? withoutEntries(summary, struckIn(branch, dataOf(RECORD_MESSAGE, entry)?.id)) : summary;
}

export function messagesWithoutStruck(messages: AgentMessage[], branch: SessionEntry[]): AgentMessage[] {
	if (allOf("handoff-struck", branch).length === 0) return messages;
	const without = (text: string): string => withoutEntries(text, struckIn(branch, arrivalOf(branch)?.id));
	return messages.map((message) => {
		if (message.role === "compactionSummary")
			return { ...message, summary: summaryWithoutStruck(message.summary, branch) };
		if (message.role !== "custom" || message.customType !== RECORD_MESSAGE) return message;
		const { content } = message;
		if (typeof content === "string") return { ...message, content: without(content) };
		return {
			...message,
			content: content.map((part) => (part.type === "text" ? { ...part, text: without(part.text) } : part)),
		};
	});
}

/** `steps` are those of `branch`. */
export function stepsWithoutStruck(steps: Step[], branch: SessionEntry[]): Step[] {
	return steps.map((step) => {
		const entry = isRecord(step) ? branch[step.at] : undefined;
		return entry
			? { ...step, text: withoutEntries(step.text, struckIn(branch, dataOf(RECORD_MESSAGE, entry)?.id)) }
			: step;
	});
}
