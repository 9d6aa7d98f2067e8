/** The last test, build and check runs, and how each ended. */

import type { Check } from "../../../shared/facts.ts";
import { maskAndStripEscapes } from "../../../shared/mask.ts";
import type { Call } from "../../../shared/steps.ts";
import { oneLine, tail, tokens } from "../../../shared/text.ts";
import { changedBy } from "../../../shared/touched-files.ts";
import { fitLines } from "./budget.ts";

const MOST_CHECKS = 4;
const LAUNCHERS =
	/^(?:(?:\w+=\S*|time|sudo|env|timeout \S+|npx|bunx|uvx|-\S+|(?:uv|poetry|pipenv) run|(?:bundle|pnpm|npm) exec|python3? -m|bash|sh) ){0,20}/;
const CHECKERS =
	/^(?:\S*\/)?(?:vitest|jest|mocha|pytest|unittest|tox|nox|rspec|phpunit|ctest|tsc|tsgo|mypy|pyright|ruff|eslint|biome|rubocop|golangci-lint|govulncheck|shellcheck|make|ninja|mvnw?|gradlew?|xcodebuild|[\w-]*(?:test|check|build|lint)s?\.sh)(?: |$)/;
const TASK_RUNNERS =
	/^(?:npm|pnpm|yarn|bun|deno|node|tsx|go|cargo|dotnet|swift|mix|zig|mise|just|task|rake|rails|bazel|cmake|composer|flutter|astro|vite|next|playwright|turbo|nx|docker)(?: \S+){0,4}? (?:--)?(?:test|build|check|lint|typecheck|vet|clippy|nextest|verify|compile|vitest|jest|tsc)(?:[:-]\S+)?(?: |$)/;
const FAILURE =
	/\bFAIL(ED)?\b|\b(?:[1-9]\d* (?:failed|failing|errors?)|fail [1-9])\b|\berror(?: TS\d+|\[E\d+\]|:)|npm (?:ERR!|error)|^not ok |^panic:/m;

/** Splits a command line into its commands, each with the operator after it. Quoted text and here-documents are data. */
function commandsOf(line: string): { words: string; operator: string }[] {
	const code = line.replace(/<<[\s\S]*|"[^"]*"|'[^']*'|\d?>&\d/g, "").trim();
	return Array.from(code.matchAll(/([^;&|\n()]+)\)?\s*(&&|\|\||[;&|\n]?)/g), ([, words = "", operator = ""]) => ({
		words: words.trim().replace(/\s+/g, " ").replace(LAUNCHERS, ""),
		operator,
	}));
}

const isCheck = ({ words }: { words: string }): boolean => CHECKERS.test(words) || TASK_RUNNERS.test(words);

/** Two runs are the same check if they differ only in what surrounds it, such as a formatter or a filter. */
function identityOf({ command }: Check): string {
	const parts = commandsOf(command).filter((part) => isCheck(part) || part.words.startsWith("cd "));
	return parts.some(isCheck) ? parts.map(({ words }) => words).join() : command;
}

function checkOf(call: Call): Check | undefined {
	if (typeof call.args.command !== "string") return undefined;
	const commands = commandsOf(call.args.command);
	const last = commands.findLastIndex(isCheck);
	if (last < 0) return undefined;
	const check = {
		command: oneLine(maskAndStripEscapes(call.args.command).trim().replace(/\n+/g, "; "), 60),
		stale: false,
	};
	if (call.outcome === "unfinished" || /Command (aborted|timed out)/.test(call.text.slice(-400))) {
		return { ...check, outcome: "interrupted" };
	}
	// After `npm test | tail`, the exit code is tail's.
	const exitHidden = commands.slice(last, -1).some(({ operator }) => operator !== "&&");
	if (!exitHidden && call.outcome === "ok") return { ...check, outcome: "passed" };
	if (exitHidden && !FAILURE.test(maskAndStripEscapes(call.text))) {
		const verdict = call.outcome === "ok" ? "passed, going by its output" : "unclear";
		return { ...check, outcome: `${verdict} (the exit code was another command's)` };
	}
	return { ...check, outcome: "failed", output: tail(maskAndStripEscapes(call.text).trim(), 200) };
}

export function collectChecks(calls: Call[], earlier: Check[]): Check[] {
	const checks = new Map<string, Check>();
	let stale = false;
	const add = (check: Check | undefined): void => {
		if (!check) return;
		const identity = identityOf(check);
		if (!checks.has(identity)) checks.set(identity, { ...check, stale: stale || check.stale });
	};
	for (const call of calls.toReversed()) {
		if (checks.size === MOST_CHECKS) break;
		stale ||= changedBy(call).length > 0;
		add(checkOf(call));
	}
	earlier.toReversed().forEach(add);
	return [...checks.values()].slice(0, MOST_CHECKS).reverse();
}

/** Newest first. The failed runs share the room that the headings leave. */
export function renderChecks(checks: Check[], budget: number): string {
	const heading = ({ command, outcome, stale }: Check): string =>
		`- \`${command}\`: ${outcome}${stale ? " (files were edited since)" : ""}`;
	const failures = checks.filter(({ output }) => output).length;
	const room = (budget - tokens(checks.map(heading).join("\n"))) / failures - 3;
	const lines = checks.toReversed().map((check) => {
		return heading(check) + (check.output && room > 10 ? `\n\`\`\`\n${tail(check.output, room)}\n\`\`\`` : "");
	});
	return fitLines(lines, budget, "run");
}
