/** Holds a handoff while pi-subagents has results outstanding. It would otherwise stop the switch with a dialog. */
import { randomUUID } from "node:crypto";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { counted } from "../../shared/text.ts";
import { PREPARE_EVENT, type PrepareEvent } from "./prepare.ts";

const RPC = "subagents:rpc:v1";
/** A run ends before its result is in the log. A result that takes longer than this went some other way. */
const DELIVERY_MS = 10_000;

interface RunEvent {
	id?: string;
	runId?: string;
	awaitedByWorkflow?: boolean;
}

export function watchSubagents(pi: ExtensionAPI): void {
	let isInstalled = false;
	let session: ExtensionContext["sessionManager"] | undefined;
	/** The background runs seen in this session, with the time at which each was known to have ended. */
	const runs = new Map<string, number | undefined>();

	pi.on("session_start", (_event, ctx) => {
		session = ctx.sessionManager;
	});
	pi.events.on(`${RPC}:ready`, () => {
		isInstalled = true;
	});
	pi.events.on("subagent:async-started", (data) => runs.set(`${(data as RunEvent).id}`, undefined));
	pi.events.on("subagent:async-complete", (data) => {
		const { id, runId = `${id}`, awaitedByWorkflow } = data as RunEvent;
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

	function undeliveredCount(): number {
		for (const entry of session?.getBranch() ?? []) {
			if (entry.type !== "custom_message" || entry.customType !== "subagent-notify") continue;
			for (const { runId } of (entry.details as { runs?: RunEvent[] } | undefined)?.runs ?? []) runs.delete(`${runId}`);
		}
		for (const [id, endedAt = Date.now()] of runs) {
			if (Date.now() - endedAt > DELIVERY_MS) runs.delete(id);
			else runs.set(id, endedAt);
		}
		return runs.size;
	}

	async function holdIfBusy({ hold }: PrepareEvent): Promise<void> {
		const outstanding = (await activeCount()) || undeliveredCount();
		if (outstanding > 0) hold(`pi-subagents has ${counted(outstanding, "result")} outstanding.`);
	}

	pi.events.on(PREPARE_EVENT, (data) => {
		const event = data as PrepareEvent;
		if (isInstalled) event.waitUntil(holdIfBusy(event));
	});
}
