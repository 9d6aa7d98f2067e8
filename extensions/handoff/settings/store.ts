/** Changes the `handoff` key in one of pi's settings files, and nothing else in it. pi has no setter for such a key. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { CONFIG_DIR_NAME, type ExtensionContext, getAgentDir, SettingsManager } from "@earendil-works/pi-coding-agent";
import type { SettingName } from "../../shared/settings.ts";
import { messageOf, oneLine } from "../../shared/text/text.ts";
import { checkWritable, readText, replaceFile, withLock } from "../support/files.ts";

export type Scope = "user" | "project";
/** Null is the default. */
export type Changes = Partial<Record<SettingName, unknown>>;

type Fields = Record<string, unknown>;

export function settingsPath(ctx: ExtensionContext, scope: Scope): string {
	return join(scope === "user" ? getAgentDir() : join(ctx.cwd, CONFIG_DIR_NAME), "settings.json");
}

function isFields(value: unknown): value is Fields {
	return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The file is read under the lock, so whatever another pi wrote while the dialog was open stays. */
export function saveChanges(ctx: ExtensionContext, scope: Scope, changes: Changes): Promise<void> {
	const path = settingsPath(ctx, scope);
	if (existsSync(path)) checkWritable(path);
	return withLock(path, () => {
		const text = existsSync(path) ? readText(path) : "";
		const file = parse(path, text);
		const handoff = { ...(file.handoff as Fields | undefined), ...changes };
		// In a project, null has to stay, since it undoes the user's own setting.
		const kept = Object.entries(handoff).filter(([, value]) => value !== null || scope === "project");
		const indent = text.match(/^[ \t]+(?=")/m)?.[0] ?? "  ";
		const json = `${JSON.stringify({ ...file, handoff: Object.fromEntries(kept) }, null, indent)}\n`;
		replaceFile(path, text.includes("\r\n") ? json.replaceAll("\n", "\r\n") : json);
	});
}

function parse(path: string, text: string): Fields {
	try {
		const file: unknown = text.trim() ? JSON.parse(text) : {};
		if (!isFields(file) || !isFields(file.handoff ?? {})) throw new Error('it, or its "handoff" key, is not an object');
		return file;
	} catch (error) {
		throw new Error(`${path} is left as it is, because it cannot be read: ${oneLine(messageOf(error), 40)}.`);
	}
}

/** The `handoff` key as pi will read it when the next session opens. */
export function readSaved(ctx: ExtensionContext): object {
	const manager = SettingsManager.create(ctx.cwd, getAgentDir(), { projectTrusted: ctx.isProjectTrusted() });
	return (manager.getSettings() as { handoff?: object }).handoff ?? {};
}
