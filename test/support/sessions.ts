/** Builders for session files. */
import { randomUUID } from "node:crypto";

const usage = {
	input: 10,
	output: 10,
	cacheRead: 0,
	cacheWrite: 0,
	totalTokens: 20,
	cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 },
};
let calls = 0;

export const assistant = (content, stopReason = "stop") => ({
	role: "assistant",
	content,
	api: "anthropic-messages",
	provider: "scripted",
	model: "main",
	usage,
	stopReason,
});
export const user = (text) => ({ role: "user", content: [{ type: "text", text }] });
export const reply = (text) => assistant([{ type: "text", text }]);
export const tool = (name, input, output = "ok", result = {}) => [
	assistant([{ type: "toolCall", id: `old_${++calls}`, name, arguments: input }], "toolUse"),
	{
		role: "toolResult",
		toolCallId: `old_${calls}`,
		toolName: name,
		content: [{ type: "text", text: output }],
		isError: false,
		...result,
	},
];
export const shell = (command, output, fields = {}) => ({
	role: "bashExecution",
	command,
	output,
	exitCode: 0,
	cancelled: false,
	truncated: false,
	...fields,
});
export const compaction = (firstKeptEntryId, summary = "Earlier work.") => ({
	type: "compaction",
	summary,
	firstKeptEntryId,
	tokensBefore: 9000,
});

/** A day-old session. An item with a `role` is a message, any other an entry. Ids are e0, e1 and so on. */
export function sessionText(items, header = {}) {
	const timestamp = new Date(Date.now() - 86_400_000);
	const entries = items.flat(2).map((item, at) => ({
		type: "message",
		id: `e${at}`,
		parentId: at > 0 ? `e${at - 1}` : null,
		timestamp: new Date(timestamp.getTime() + at),
		...(item.role ? { message: { ...item, timestamp: timestamp.getTime() + at } } : item),
	}));
	const first = { type: "session", version: 3, id: randomUUID(), timestamp, cwd: "/project", ...header };
	return [first, ...entries].map((entry) => `${JSON.stringify(entry)}\n`).join("");
}

export function writeSession(world, name, items, header = {}) {
	return world.write(`sessions/${name}.jsonl`, sessionText(items, { cwd: world.project, ...header }));
}
