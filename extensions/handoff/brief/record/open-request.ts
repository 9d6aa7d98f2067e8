/** The request in hand: the user's last message, and those before it that no reply has closed. */
import type { ImageContent } from "@earendil-works/pi-ai";
import type { Step } from "../../../shared/steps.ts";

/** An image costs about as much as a quarter of the record. */
const MOST_IMAGES = 4;

/** Images that an earlier hop passed on count too, since a request can outlast several sessions. */
export function openRequestImages(steps: Step[]): ImageContent[] {
	const last = steps.findLastIndex((step) => step.kind === "user");
	const start = steps.findLastIndex((step, at) => at < last && step.kind === "agent" && step.isClosing) + 1;
	const images = steps.slice(start).flatMap((step) => (step.kind === "tool" ? [] : step.images));
	return [...new Map(images.map((image) => [image.data, image])).values()].slice(-MOST_IMAGES);
}
