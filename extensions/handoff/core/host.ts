/** The program that pi runs in. pi does not say which it is. */
import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { CLAIM_ARGUMENT, commandName } from "./run.ts";

/**
 * pi-acp, which connects editors to pi, shows no draft and reopens a thread's first session. Its one sign is that it
 * starts pi without themes.
 */
export function isInEditor({ mode }: ExtensionContext): boolean {
	return mode === "rpc" && process.argv.includes("--no-themes");
}

export class Host {
	readonly #pi: ExtensionAPI;
	#canSwitch: Promise<boolean> | undefined;
	#claim: ((ctx: ExtensionCommandContext) => void) | undefined;

	constructor(pi: ExtensionAPI) {
		this.#pi = pi;
	}

	/** A program that embeds pi need not let it switch sessions. Every such request then succeeds, and does nothing. */
	canSwitch(ctx: ExtensionContext): Promise<boolean> {
		this.#canSwitch ??= ctx.mode === "tui" ? Promise.resolve(true) : this.#refusesNonsense();
		return this.#canSwitch;
	}

	/** Returns whether the command is the one that was sent from here. */
	claim(ctx: ExtensionCommandContext): boolean {
		const claim = this.#claim;
		this.#claim = undefined;
		claim?.(ctx);
		return claim !== undefined;
	}

	async #refusesNonsense(): Promise<boolean> {
		const command = await new Promise<ExtensionCommandContext>((resolve) => {
			this.#claim = resolve;
			this.#pi.sendUserMessage(`/${commandName(this.#pi)} ${CLAIM_ARGUMENT}`, { expandPromptTemplates: true });
		});
		return command.navigateTree("no-such-entry").then(
			() => false,
			() => true,
		);
	}
}
