/** Finds other packages' background work. pi has no sign of such work, so each package is asked in its own way. */
import { randomUUID } from "node:crypto";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { counted } from "../../shared/text/text.ts";

const RPC = "subagents:rpc:v1";
/** A run ends before its result is in the log. A result that takes longer than this went some other way. */
const DELIVERY_MS = 10_000;

export interface Work {
	text: string;
	/** It does not end by itself. */
	isProcess?: boolean;
	/** It outlasts a switch of sessions. */
	isInherited?: boolean;
}

type Source = () => Work[] | Promise<Work[]>;
const sources = new WeakMap<ExtensionAPI, Source[]>();

export function watchBackground(pi: ExtensionAPI): void {
	sources.set(pi, [watchSubagents(pi), watchTintinweb(pi), () => runningProcesses(pi)]);
}

/** Each package's answer apart, since one may fail or never come. */
export function backgroundWork(pi: ExtensionAPI): Promise<Work[]>[] {
	return (sources.get(pi) ?? []).map(async (source) => source());
}

/** Background runs, with the time at which each was known to have ended. */
type Runs = Map<string, number | undefined>;

/** Returns a function that counts the `runs` whose result is on its way, once none is active. */
function watchDelivery<Details>(
	pi: ExtensionAPI,
	runs: Runs,
	messageType: string,
	idsIn: (details: Details) => string[],
): () => number {
	let session: ExtensionContext["sessionManager"] | undefined;
	pi.on("session_start", (_event, ctx) => {
		session = ctx.sessionManager;
	});
	return () => {
		for (const entry of session?.getBranch() ?? []) {
			if (entry.type !== "custom_message" || entry.customType !== messageType) continue;
			for (const id of idsIn((entry.details ?? {}) as Details)) runs.delete(id);
		}
		for (const [id, endedAt = Date.now()] of runs) {
			if (Date.now() - endedAt > DELIVERY_MS) runs.delete(id);
			else runs.set(id, endedAt);
		}
		return runs.size;
	};
}

/** pi-subagents would stop a switch with a dialog of its own. */
function watchSubagents(pi: ExtensionAPI): Source {
	let isInstalled = false;
	const runs: Runs = new Map();
	const undelivered = watchDelivery<{ runs?: { runId: string }[] }>(pi, runs, "subagent-notify", (details) =>
		(details.runs ?? []).map(({ runId }) => runId),
	);
	pi.events.on(`${RPC}:ready`, () => {
		isInstalled = true;
	});
	pi.events.on("subagent:async-started", (data) => runs.set((data as { id: string }).id, undefined));
	pi.events.on("subagent:async-complete", (data) => {
		const { id, runId = id, awaitedByWorkflow } = data as { id: string; runId?: string; awaitedByWorkflow?: boolean };
		if (awaitedByWorkflow) runs.delete(runId);
		else runs.set(runId, Date.now());
	});

	function activeCount(): Promise<number> {
		const requestId = randomUUID();
		return new Promise((resolve) => {
			const off = pi.events.on(`${RPC}:reply:${requestId}`, (reply) => {
				off();
				resolve((reply as { data?: { fleet?: { totalActive?: number } } }).data?.fleet?.totalActive ?? 0);
			});
			pi.events.emit(`${RPC}:request`, { version: 1, requestId, method: "status" });
		});
	}

	return async () => {
		const count = isInstalled ? (await activeCount()) || undelivered() : 0;
		return count > 0 ? [{ text: `pi-subagents has ${counted(count, "result")} outstanding.`, isInherited: true }] : [];
	};
}

/** What @tintinweb/pi-subagents publishes for other packages. */
interface AgentRegistry {
	hasRunning: () => boolean;
	getRecord: (id: string) => { resultConsumed?: boolean } | undefined;
}

/** @tintinweb/pi-subagents ends its agents, workflows and schedules with the session, and says nothing. */
function watchTintinweb(pi: ExtensionAPI): Source {
	const runs: Runs = new Map();
	const schedules = new Set<string>();
	const undelivered = watchDelivery<{ id: string; others?: { id: string }[] }>(
		pi,
		runs,
		"subagent-notification",
		({ id, others = [] }) => [id, ...others.map((other) => other.id)],
	);
	for (const end of ["subagents:completed", "subagents:failed"]) {
		pi.events.on(end, (data) => runs.set((data as { id: string }).id, Date.now()));
	}
	pi.events.on("subagents:scheduled", (data) => {
		const { type, job, jobId = "" } = data as { type: string; job?: { id: string; enabled: boolean }; jobId?: string };
		if (job?.enabled) schedules.add(job.id);
		else if (job || type === "removed") schedules.delete(job?.id ?? jobId);
	});
	// A workflow has no events, and no agent runs between its steps.
	pi.on("tool_execution_end", ({ toolName, result }) => {
		if (toolName === "SubagentWorkflow" && result.details?.taskId) runs.set(result.details.taskId, undefined);
	});

	return () => {
		const registry: AgentRegistry | undefined = Reflect.get(globalThis, Symbol.for("pi-subagents:manager"));
		// A result that the agent fetched itself is not sent again.
		for (const id of runs.keys()) if (registry?.getRecord(id)?.resultConsumed) runs.delete(id);
		const work: Work[] = [];
		if (registry?.hasRunning() || undelivered() > 0) work.push({ text: "A subagent's result is outstanding." });
		if (schedules.size > 0) work.push({ text: "A subagent is scheduled to run.", isProcess: true });
		return work;
	};
}

/** @aliou/pi-processes replies at once. It kills its processes when the session ends. */
function runningProcesses(pi: ExtensionAPI): Work[] {
	let processes: { name: string; command: string; status: string }[] = [];
	pi.events.emit("processes:request:list", {
		reply(list: typeof processes) {
			processes = list;
		},
	});
	return processes
		.filter(({ status }) => status === "running")
		.map(({ name, command }) => ({ text: `pi-processes runs "${name}" (${command}).`, isProcess: true }));
}
