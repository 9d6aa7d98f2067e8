/**
 * Other packages' background work holds a handoff, and the record says what becomes of it. pi has no sign of such work,
 * so each package is asked in its own way.
 */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Destination, Participant } from "../core/request.ts";
import { PREPARE_EVENT, type PrepareEvent } from "./prepare.ts";
import { type Work, watchSubagents, watchTintinweb } from "./subagents.ts";

/** Joins after `prepareNeighbours`, which settles the destination. */
export function watchBackground(pi: ExtensionAPI): Participant {
	const sources = [watchSubagents(pi), watchTintinweb(pi), () => runningProcesses(pi)];
	let found: Work[] = [];
	pi.events.on(PREPARE_EVENT, (data) => {
		const event = data as PrepareEvent;
		found = [];
		async function holdFor(source: (typeof sources)[number]): Promise<void> {
			for (const work of await source()) {
				found.push(work);
				event.hold(work.text, { isProcess: work.isProcess });
			}
		}
		for (const source of sources) event.waitUntil(holdFor(source));
	});
	return {
		async prepare({ plan }) {
			const lines = found.map((work) => `${work.text} ${fateOf(work, plan.destination)}`);
			return lines.length > 0 ? [{ title: "Background work at the handoff", text: lines.join("\n") }] : [];
		},
	};
}

function fateOf({ isInherited }: Work, { audience }: Destination): string {
	if (audience === "here") return "That goes on, and reports here.";
	if (audience !== "successor") return "That stays with the session which started it. You will get no result from it.";
	return isInherited
		? "Unlike other background work it has not ended: it reports to you, unless the user left it with the parent session."
		: "If that was still going, the handoff ended it, and no result will come. Start it again if you need it.";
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
