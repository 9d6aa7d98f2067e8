import { VERSION } from "@earendil-works/pi-coding-agent";

const OLDEST = "1.9.1";

/** The one line to show on a pi that lacks the session API this package needs. */
export function versionProblem(): string | undefined {
	const tooOld = VERSION.localeCompare(OLDEST, "en", { numeric: true }) < 0;
	return tooOld ? `pi-handoff needs pi ${OLDEST} or later, and is off on this pi ${VERSION}.` : undefined;
}
