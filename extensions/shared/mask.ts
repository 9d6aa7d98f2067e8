/**
 * Masks credentials in session text before it is copied anywhere. Best effort: it knows key formats and the places
 * where secrets are written down. A value that only refers to a secret, such as a variable or a path, is left as it is.
 * Every pattern starts at a literal and scans a bounded run, which keeps the time linear and the engine's stack small.
 */
import { plain } from "./text.ts";

const MASK = "[masked]";

const KEY_PREFIXES = [
	"c?sk[-_]|rk_(?:live|test)_|whsec_|xai-|pplx-|nvapi-|gsk_|hf_|r8_|fw_|tgp_v1_|tvly-|jina_|pcsk_|lsv2_",
	"gh[pousr]_|github_pat_|glpat-|npm_|pypi-|dckr_pat_|do[opr]_v1_|sbp_|shpat_|lin_api_|ntn_|xox[a-z]-|xapp-",
	"AIza|GOCSPX-|ya29\\.|hvs\\.|SG\\.[\\w-]{22}\\.",
].join("|");
const PASSWORD = "pass(?:w(?:or)?d|phrase)";
const KINDS_OF_KEY = "api|access|account|private|secret|signing|encryption|subscription|license|master|auth";
const SECRET = `(?:key(?<=(?:${KINDS_OF_KEY})[ _-]?key)|secret|token|credentials?|${PASSWORD})`;
/** What joins a name to its value in code, in configuration and in prose. In JSON within JSON, quotes are escaped. */
const IS = `\\\\?["'\`]?(?:\\]|\\*\\*)?(?: {0,20}(?:=>|:=|[:=]) {0,4}(?:\\*\\* )?| is:? |>)`;
const QUOTE = `\\\\?["'\`]`;
const VALUE = "[\\w.~+/=!@#%^*$-]";
const SHELL_WORD = `[^\\s"'\`\\\\;&]`;
/** The rest of a command, up to one of its flags. */
const ARGUMENTS = "[^\\n|;&]{0,200}? ";

/** A word or a number, or words with one number in them, such as `Uint8Array`. Random text switches case more often. */
function isWord(part: string): boolean {
	const hasShape = /^(?:\d{0,8}|[A-Za-z]+(?:\d{1,3}|\d{1,5}[A-Z][A-Za-z]{2,})?|[a-z]\d{1,2}[a-z])$/.test(part);
	return hasShape && (part.match(/[a-z][A-Z]/g)?.length ?? 0) <= Math.max(1, part.length / 5);
}

/** An identifier, a property path or a branch name. */
function isName(value: string): boolean {
	return value.split(/[-_./!=*]/).every(isWord);
}

/** Not a variable, a placeholder, a flag, a number, a path, a call or a property. */
function isLiteral(value: string): boolean {
	const isReference = /^[$<{%*[(-]|\.\.\.$|^\d+$|^(?:~|\.\.?|\/[a-z]+)\/|^[\w.]+[([]|^[A-Z]+(?:_[A-Z]+)+$/.test(value);
	return !isReference && !(/^[a-z_]+\.[a-z_]/i.test(value) && isName(value));
}

function looksRandom(value: string): boolean {
	return /[a-z]/i.test(value) && isLiteral(value) && !isName(value);
}

/** People choose passwords such as `hunter2`. Without quotes, only a digit or a sign tells one from a name in code. */
function looksChosen(value: string): boolean {
	return isLiteral(value) && /^[^_]*\d|.[!@#%^]./.test(value) && !/\d[A-Z][a-z]{3}/.test(value);
}

type Rule = [pattern: RegExp, test?: (value: string) => boolean];

function rule(kept: string, value: string, flags: string, test?: Rule[1]): Rule {
	return [new RegExp(`(${kept})(${value})`, `g${flags}`), test];
}

/** Group 1 is kept and group 2 is masked, if it passes the test. In JSON, a key may follow an escaped line break. */
const RULES: Rule[] = [
	// Keys, by their format.
	rule("\\b|\\\\n", `(?:${KEY_PREFIXES})[\\w-]{20,9999}`, "", looksRandom),
	rule("\\b|\\\\n", "(?:AKIA|ASIA)[A-Z0-9]{16}\\b", ""),
	rule("(?<![\\w-])|\\\\n", "eyJ[\\w-]{10,9999}\\.eyJ[\\w-]{10,9999}\\.[\\w-]{0,9999}", ""),
	// Addresses and connection strings.
	rule("://[^\\s:/@]{0,100}:", "[^\\s/]{3,200}(?=@)", "", isLiteral),
	rule("hooks\\.slack\\.com/services/|discord\\.com/api/webhooks/", "[\\w/-]{20,9999}", ""),
	rule("[?&](?:key|sig|signature|X-Amz-Signature)=", "[\\w%+/=-]{16,9999}", "", looksRandom),
	rule("[;?&] ?(?:pwd|password)=", `${SHELL_WORD}{4,200}`, "i", isLiteral),
	// Headers.
	rule(
		`Bearer |Basic |[Aa]uthorization${IS}(?:${QUOTE})?(?:[A-Za-z-]{2,12} )?`,
		"[\\w.~+/=-]{16,9999}",
		"",
		looksRandom,
	),
	rule("[Cc]ookie: ", `[^\\n"'=]{1,60}=[^\\n"']{12,4000}`, "", (cookies) => cookies.split(/[=; ]/).some(looksRandom)),
	// Command lines.
	rule(` -p(?<=(?:mysql|mariadb)${ARGUMENTS}-p)["']?`, `${SHELL_WORD}{3,200}`, "", isLiteral),
	rule(
		` -[pa] (?<=(?:sshpass|login|mongo\\w{0,8})${ARGUMENTS}-p |redis-cli${ARGUMENTS}-a )["']?`,
		`${SHELL_WORD}{6,200}`,
		"",
		isLiteral,
	),
	rule(`curl${ARGUMENTS}(?:-u ?|--(?:proxy-)?user[ =])["']?[^\\s:]{0,100}:`, `${SHELL_WORD}{3,200}`, "", isLiteral),
	rule(`--[\\w-]{0,20}?(?:${SECRET}|pass|key|auth)[ =]["']?`, `${VALUE}{8,9999}`, "i", looksRandom),
	rule(`--[\\w-]{0,20}?${PASSWORD}(?:=["']?| ["']| (?=\\S{0,200}\\d))`, `${SHELL_WORD}{4,200}`, "", isLiteral),
	// Labelled values.
	rule(
		`(?:PASSWORD|PASSWD|PASSPHRASE|_PASS|_PWD|SECRET|TOKEN|(?:API|ACCESS|SECRET|PRIVATE)_?KEY)=(?:${QUOTE})?`,
		`${SHELL_WORD}{6,9999}`,
		"",
		isLiteral,
	),
	rule(
		`(?:_KEY|SECRET|TOKEN)(?:_[A-Z]{1,12})?(?<!_ID|_NAME|_URL|_PATH|_FILE)(?:=|: )(?:${QUOTE})?`,
		`${VALUE}{8,9999}`,
		"",
		looksRandom,
	),
	rule(`${PASSWORD}${IS}${QUOTE}`, `[^\\s"'\`\\\\]{6,200}(?=${QUOTE})`, "i", isLiteral),
	rule(`${PASSWORD}${IS}`, `${VALUE}{6,200}`, "i", looksChosen),
	rule(`${SECRET}(?:_base)?${IS}(?:${QUOTE})?`, `${VALUE}{8,9999}`, "i", looksRandom),
];

/** From the BEGIN line to the END line, or to the end of what a key could fill if the output was cut before that. */
const PRIVATE_KEY =
	/(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)((?:[^-]|-(?!----)){40,16000})(?=(-----END)|)/g;
const KEY_MATERIAL = /[A-Za-z0-9+/]{30,}={0,2}/g;

/** Each line may start with a file name, a line number or a diff's sign, so the key is found by its long random runs. */
function maskPrivateKeys(text: string): string {
	return text.replace(PRIVATE_KEY, (whole, begin: string, body: string, end?: string) => {
		const last = [...body.matchAll(KEY_MATERIAL)].findLast(([run]) => looksRandom(run));
		if (!last) return whole;
		return begin + MASK + (end ? "" : body.slice(last.index + last[0].length));
	});
}

export function mask(text: string): string {
	return RULES.reduce(
		(result, [pattern, test]) =>
			result.replace(pattern, (whole, kept: string, value: string) => (!test || test(value) ? kept + MASK : whole)),
		maskPrivateKeys(text),
	);
}

/** What session text goes through before it is cut, so that no half of a key survives. */
export function maskAndStripEscapes(text: string): string {
	return mask(plain(text));
}
