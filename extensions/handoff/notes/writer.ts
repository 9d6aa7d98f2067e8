/** Who writes the notes, and from which template: as the flags say, or else the settings. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type ModelChoice, resolveModel } from "../../shared/model/models.ts";
import { resolveSetting } from "../../shared/settings.ts";
import { didYouMean } from "../../shared/text/suggest.ts";
import { loadTemplate } from "./templates.ts";

export const WRITERS = ["agent", "none"] as const;
export type Writer = (typeof WRITERS)[number] | ModelChoice;

export function chooseWriter(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	{ writer, template }: { writer?: string; template?: string },
): { writer: Writer; template: string } {
	const toWriter = (name: string): Writer => resolveWriter(ctx, name);
	const toTemplate = (name: string): string => loadTemplate(pi, ctx, name);
	return {
		writer: writer === undefined ? resolveSetting(pi, ctx, "writer", toWriter) : toWriter(writer),
		template: template === undefined ? resolveSetting(pi, ctx, "template", toTemplate) : toTemplate(template),
	};
}

function resolveWriter(ctx: ExtensionContext, name: string): Writer {
	if (name === "agent" || name === "none") return name;
	if (name.includes("/")) return resolveModel(ctx, name);
	throw new Error(`Unknown writer "${name}"; use agent, none or provider/id.${didYouMean(name, [...WRITERS])}`);
}
