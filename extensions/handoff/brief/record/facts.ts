/** Gathers what a record carries from hop to hop: this session's facts on top of those that it arrived with. */

import type { Facts } from "../../../shared/facts.ts";
import type { Session } from "../../../shared/session-file.ts";
import { type Call, callsOf, type Step } from "../../../shared/steps.ts";
import { arrivalOf, importsOf } from "../../../shared/stored.ts";
import { changedBy, readBy } from "../../../shared/touched-files.ts";
import { collectChecks } from "./checks.ts";
import { projectPath } from "./files.ts";
import { collectWords, fitWords } from "./words.ts";

/** More is carried than a record shows, so that one hop through a small model loses nothing for good. */
const CARRIED = { wordTokens: 50_000, files: 500, sessions: 100 };

export function collectFacts({ ref, header, entries }: Session, steps: Step[]): Facts {
	const earlier = arrivalOf(entries)?.facts;
	const calls = callsOf(steps);
	const paths = (pathsOf: (call: Call) => string[], before: string[] = []): Set<string> =>
		new Set([
			...calls
				.flatMap(pathsOf)
				.reverse()
				.map((path) => projectPath(path, header.cwd ?? "")),
			...before,
		]);
	const modified = paths(changedBy, earlier?.modified);
	const read = [...paths(readBy, earlier?.read)].filter((path) => !modified.has(path));
	const said = collectWords(steps, earlier?.words ?? []);
	const words = fitWords(said, CARRIED.wordTokens);
	const imports = [...importsOf(entries), ...(earlier?.imports ?? [])];
	return {
		words,
		modified: [...modified].slice(0, CARRIED.files),
		read: read.slice(0, CARRIED.files),
		dropped: {
			words: (earlier?.dropped.words ?? 0) + said.length - words.length,
			modified: (earlier?.dropped.modified ?? 0) + Math.max(0, modified.size - CARRIED.files),
			read: (earlier?.dropped.read ?? 0) + Math.max(0, read.length - CARRIED.files),
		},
		checks: collectChecks(calls, earlier?.checks ?? []),
		lineage: [ref, ...(earlier?.lineage ?? [])].slice(0, CARRIED.sessions),
		imports: [...new Map(imports.map((source) => [source.id, source])).values()].slice(0, CARRIED.sessions),
		startedAt: earlier?.startedAt ?? header.timestamp,
	};
}
