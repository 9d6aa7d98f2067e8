/** Where a handoff goes unless the user says otherwise. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { readSettings } from "../../shared/settings.ts";
import { isInEditor } from "../core/host.ts";
import type { Destination } from "../core/request.ts";
import { inPlace } from "./in-place.ts";
import { newSession } from "./new-session.ts";

export function usualDestination(pi: ExtensionAPI, ctx: ExtensionContext): Destination {
	return readSettings(pi).destination === "here" || isInEditor(ctx) ? inPlace(pi) : newSession(pi);
}
