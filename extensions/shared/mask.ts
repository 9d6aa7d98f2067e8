/**
 * Masks credentials in session text before it is copied anywhere. Best effort: it knows key formats and the places
 * where secrets are written down. Every pattern starts at a literal and scans a bounded run, which keeps the time
 * linear and the engine's stack small.
 */
import { plain } from "./text.ts";

const MASK = "[masked]";

const KEY_PREFIXES = [
	"c?sk[-_]|rk_(?:live|test)_|whsec_|xai-|pplx-|nvapi-|gsk_|hf_|r8_|fw_|tgp_v1_|tvly-|jina_|pcsk_|lsv2_",
	"gh[pousr]_|github_pat_|glpat-|npm_|pypi-|dckr_pat_|do[opr]_v1_|sbp_|shpat_|lin_api_|ntn_|xox[a-z]-|xapp-",
	"AIza|GOCSPX-|ya29\\.|hvs\\.|SG\\.[\\w-]{22}\\.",
].join("|");
const SECRET_NAME = "(?:api[_-]?key|access[_-]?key|private[_-]?key|secret(?:[_-]?key)?|token|passw(?:or)?d)";

/** Names and words in code rarely mix letters with digits at this length, or switch case this often. */
const looksRandom = (value: string): boolean =>
	(/\d/.test(value) && /[a-z]/i.test(value)) || (value.match(/[a-z][A-Z]/g)?.length ?? 0) > value.length / 6;
const isLiteral = (value: string): boolean => !/^[$<{%*[]|^\d+$/.test(value);
/** An identifier or a property path: at most one number, and few capitals. */
const isCode = (value: string): boolean =>
	/^[a-z_][A-Za-z_.]*(?:\d{1,3}(?:[A-Z_.][A-Za-z_.]+)?)?$/.test(value) &&
	(value.includes(".") || value.replace(/[^A-Z]/g, "").length < value.length / 4);

/** Group 1 is kept and group 2 is masked, if it passes the test. In JSON, a key may follow an escaped line break. */
const RULES: [pattern: RegExp, test?: (value: string) => boolean][] = [
	[/(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)([\w+/=\s\\:,]{40,9999}(?:-(?!-)[\w+/=\s\\:,]*){0,8})/g],
	[new RegExp(`(\\b|\\\\n)((?:${KEY_PREFIXES})[\\w-]{20,9999})`, "g"), looksRandom],
	[/(\b|\\n)((?:AKIA|ASIA)[A-Z0-9]{16})\b/g],
	[/((?<![\w-])|\\n)(eyJ[\w-]{10,9999}\.eyJ[\w-]{10,9999}\.[\w-]*)/g],
	[/(:\/\/[^\s:/@]{0,100}:)([^\s/@]{3,200})(?=@)/g, isLiteral],
	[/(hooks\.slack\.com\/services\/|discord\.com\/api\/webhooks\/)([\w/-]{20,9999})/g],
	[/((?:Bearer|Basic) )([\w.~+/=-]{16,9999})/g, looksRandom],
	[/((?:_KEY|SECRET|TOKEN|PASSWORD|PASSWD|_PASS)=\\?["']?)([^\s"'`\\;&]{6,9999})/g, isLiteral],
	[/(passw(?:or)?d\\?["']? ?[:=] ?\\?["'])([^\s"'\\]{6,200})(?=\\?["'])/gi, isLiteral],
	[
		new RegExp(`(${SECRET_NAME}\\\\?["']?(?: ?[:=] ?| is )\\\\?["'\`]?)([\\w.~+/=!@#%^*-]{8,9999})`, "gi"),
		(value) => looksRandom(value) && !isCode(value),
	],
];

export function mask(text: string): string {
	return RULES.reduce(
		(result, [pattern, test]) =>
			result.replace(pattern, (whole, kept: string, value: string) => (!test || test(value) ? kept + MASK : whole)),
		text,
	);
}

/** What session text goes through before it is cut, so that no half of a key survives. */
export function maskAndStripEscapes(text: string): string {
	return mask(plain(text));
}
