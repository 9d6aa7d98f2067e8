/** Whether the user has trusted a folder. pi also counts a project as trusted if it had no reason to ask. */
import {
	type ExtensionAPI,
	type ExtensionContext,
	getAgentDir,
	hasTrustRequiringProjectResources,
	ProjectTrustStore,
	parseArgs,
} from "@earendil-works/pi-coding-agent";

/** pi decides once for each folder, so a settings file that appears later does not mean that it asked. */
const hadReasonToAsk = new Map<string, boolean>();

export function watchTrust(pi: ExtensionAPI): void {
	pi.on("session_start", (_event, { cwd }) => {
		if (!hadReasonToAsk.has(cwd)) hadReasonToAsk.set(cwd, hasTrustRequiringProjectResources(cwd));
	});
}

/** `folder` is the project or one above it. Trust in a project does not reach upward. */
export function userTrusts(pi: ExtensionAPI, ctx: ExtensionContext, folder: string): boolean {
	if (!ctx.isProjectTrusted()) return false;
	const wasApproved = hadReasonToAsk.get(ctx.cwd) || parseArgs(process.argv.slice(2)).projectTrustOverride;
	if (folder === ctx.cwd && wasApproved) return true;
	return new ProjectTrustStore(getAgentDir()).get(folder) ?? pi.getSettings().defaultProjectTrust === "always";
}
