/** pi resizes the images of a prompt, but not those that travel beside a draft. A provider may refuse a large one. */
import { type ExtensionAPI, type ExtensionContext, resizeImage } from "@earendil-works/pi-coding-agent";
import type { Message } from "../../shared/session/stored.ts";

/** Changes the images themselves, wherever they have gone meanwhile. Without a `ctx`, pi's default limits apply. */
export async function resize({ images }: Message, pi: ExtensionAPI, ctx: ExtensionContext | undefined): Promise<void> {
	if (images.length === 0 || (ctx && pi.getSettings().images?.autoResize === false)) return;
	const limits = ctx?.model?.inputLimits?.images?.resize;
	for (const image of images) {
		const resized = await resizeImage(Buffer.from(image.data, "base64"), image.mimeType, limits).catch(() => null);
		if (resized) Object.assign(image, { data: resized.data, mimeType: resized.mimeType });
	}
}
