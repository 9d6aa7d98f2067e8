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
const QUOTE = `\\\\?["'\`]`;
/** A parameter's type stands where a value would, but has a default after it or a function's signature around it. */
const TYPE = ": [\\w.]{1,30}(?: = |(?<=(?:[\\w>]|= )\\([^()]{0,200})[^()]{0,200}\\)(?::| ->| =>| \\{))";
/** What joins a name to its value in code, in configuration and in prose. In JSON within JSON, quotes are escaped. */
const IS = `(?!${TYPE})(?:${QUOTE})?(?:\\]|\\*\\*)?(?: {0,20}(?:=>|:=|[:=]) {0,4}(?:\\*\\* )?| is:? |>)`;
/** As in `key: str = "…"`, `key string = "…"` and `key = Secret("…")`. */
const DECLARED = `(?:\\??: ?[\\w&'.|?<>[\\] ]{1,40}?| string|\\[\\d{0,4}\\])? ?= ?(?:Secret\\w{0,9}\\(|Field\\((?:default=)?|[br])?(?=${QUOTE})`;
/** The ways in which a value follows its name at a distance. */
const IS_GIVEN = [
	DECLARED,
	// The next argument, as of `setenv`, or the default of `getenv`.
	`${QUOTE}(?<=\\(\\s{0,40}${QUOTE}[\\w.-]{1,60}${QUOTE}),\\s{0,40}(?:\\w{1,12} ?[=:] ?)?(?=${QUOTE})`,
	// A fallback, in code and in the shell.
	`(?:${QUOTE}[\\])])?\\s{1,40}(?:\\|\\||\\?[?:]|or) (?=${QUOTE})|:?-(?<=\\$\\{\\w{1,60}:?-)`,
	`${QUOTE}\\)\\.(?:unwrap_or|orElse)\\((?=${QUOTE})`,
	// A name and a value as two fields, as Kubernetes has them.
	`(?!\\w)(?:${QUOTE})?,?(?:\\s|\\\\n){0,60}(?:${QUOTE})?[Vv]alue(?:${QUOTE})? ?[:=] ?`,
	// Commands that take a name and then a value.
	" (?<=(?:setenv|setx|ENV|#define) \\w{1,60} )",
].join("|");
const VALUE = "[\\w.~+/=!@#%^*$-]";
const CALL = "[\\w.]{1,60}\\([^\\s()]{0,80}[(),]";
const SHELL_WORD = `[^\\s"'\`\\\\;&]`;

/** A word or a number, or words with one number in them, such as `Uint8Array`. */
const WORD = /^(?:\d{0,8}|[A-Za-z]+(?:\d{1,3}|\d{1,5}[A-Z][A-Za-z]{2,})?|[a-z]\d{1,2}[a-z])$/;
/** The mean length of the humps in a name such as `envApiKey`. Random text switches case sooner. */
const SHORTEST_HUMP = 3.2;

/** An identifier, a property path or a branch name. */
function isName(value: string): boolean {
	// A key of letters alone is longer than this, and has no dots.
	if (/^[A-Za-z_]{1,15}$|^[A-Za-z_]+\.[A-Za-z_.]+$/.test(value)) return true;
	return value.split(/[-_./!=*]/).every((part) => {
		const humps = part.match(/[A-Z]?[a-z]+|[A-Z]{1,4}(?![a-z])|[A-Z]/g)?.length ?? 0;
		const isMixedCase = /[a-z][A-Z]|[A-Z]{2}[a-z]/.test(part);
		return WORD.test(part) && (!isMixedCase || part.length >= humps * SHORTEST_HUMP);
	});
}

/** Not a variable, a placeholder, a flag, a number, a path, a call or a property. */
function isLiteral(value: string): boolean {
	const isReference =
		/^[$<{%*[(]|^-[a-z-]+$|\.\.\.$|^[\d.:]+$|^(?:~|\.\.?|\/[A-Za-z]+)\/|^[\w.]+[([]|^[A-Z]+(?:_[A-Z]+)+$/.test(value);
	return !isReference && !(/^[a-z_]+\.[a-z_]/i.test(value) && isName(value));
}

function looksRandom(value: string): boolean {
	return /[a-z]/i.test(value) && isLiteral(value) && !isName(value);
}

/** People choose passwords such as `hunter2`. Without quotes, only a digit or a sign tells one from a name in code. */
function looksChosen(value: string): boolean {
	return isLiteral(value) && /^[^_]*\d|.[!@#%^]./.test(value) && !/\d[A-Z][a-z]{3}/.test(value);
}

/** Such as `correcthorse`. A name in code that is this long has capitals, or says what it holds. */
function isRunOfWords(value: string): boolean {
	return /^[a-z]+$/.test(value) && !/pass|secret/.test(value);
}

/** Not a name of several words, such as `csrf_token`, either. */
function isPassword(value: string): boolean {
	return isLiteral(value) && !(/[-_]/.test(value) && isName(value));
}

/** One of these programs, as opposed to a folder named after it, and its arguments up to some flag. */
function upToFlag(programs: string): string {
	return `(?:${programs})(?<!(?<!bin)/[\\w-]{1,9})[^\\n|;&]{0,200}? `;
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
	rule("://", "[\\w-]{20,200}(?=@)", "", looksRandom),
	rule("hooks\\.slack\\.com/services/|discord\\.com/api/webhooks/", "[\\w/-]{20,9999}", ""),
	rule("[?&](?:key|sig|signature|X-Amz-Signature)=", "[\\w%+/=-]{16,9999}", "", looksRandom),
	rule("[;?&] ?(?:pwd|password)=", `${SHELL_WORD}{4,200}`, "i", isLiteral),
	// Headers.
	rule(
		`Bearer |Basic |[Aa]uthorization(?:${IS}|${QUOTE}, ?)(?:${QUOTE})?(?:[A-Za-z-]{2,12} )?`,
		"[\\w.~+/=-]{16,9999}",
		"",
		looksRandom,
	),
	rule("[Cc]ookie: ", `[^\\n"'=]{1,60}=[^\\n"'\\\\]{12,4000}`, "", (cookies) =>
		cookies.split(/[=; ]/).some(looksRandom),
	),
	// Command lines.
	rule(`${upToFlag("mysql|mariadb")}-p["']?`, `${SHELL_WORD}{3,200}`, "", isLiteral),
	rule(`${upToFlag("sshpass|login|mongo|sqlcmd|redis-cli")}-[paP] ["']?`, `${SHELL_WORD}{6,200}`, "", isPassword),
	rule(`${upToFlag("curl")}(?:-u ?|--(?:proxy-)?user[ =])["']?[^\\s:]{0,100}:`, `${SHELL_WORD}{3,200}`, "", isLiteral),
	rule(`--[\\w-]{0,20}?(?:${SECRET}|pass|key|auth)[ =]["']?`, `${VALUE}{8,9999}`, "i", looksRandom),
	rule(`--[\\w-]{0,20}?${PASSWORD}(?:=["']?| (?=\\S{0,200}\\d))`, `${SHELL_WORD}{4,200}`, "", isLiteral),
	// Labelled values. One in quotes can hold any sign, as a Django project's key does.
	rule(
		`${SECRET}(?:${IS_GIVEN}|${IS})${QUOTE}`,
		`[\\w!@#$%^&*()=+-]{40,200}(?=${QUOTE})`,
		"i",
		(value) => !isName(value),
	),
	rule(
		`(?:PASSWORD|PASSWD|PASSPHRASE|_PASS|_PWD|SECRET)(?:=|${IS_GIVEN})(?:${QUOTE})?`,
		`${SHELL_WORD}{6,9999}`,
		"",
		isLiteral,
	),
	rule(
		`(?:TOKEN|(?:API|ACCESS|SECRET|PRIVATE)_?KEY)(?:=|${IS_GIVEN})(?:${QUOTE})?`,
		`${SHELL_WORD}{6,9999}`,
		"",
		isPassword,
	),
	rule(
		`(?:_KEY|SECRET|TOKEN)(?:_[A-Z]{1,12})?(?<!_ID|_NAME|_URL|_PATH|_FILE)(?:${IS_GIVEN}|=|(?!${TYPE}): )(?:${QUOTE})?`,
		`${VALUE}{8,9999}`,
		"",
		looksRandom,
	),
	rule(
		`(?:${PASSWORD}(?:${DECLARED}|${IS}| )|identified by (?='))${QUOTE}`,
		`[^\\s"'\`\\\\]{6,200}(?=${QUOTE})`,
		"i",
		isLiteral,
	),
	rule(
		`(?:${PASSWORD}|pwd|-passin pass)(?:(?:${IS_GIVEN})(?:${QUOTE})?|${IS})`,
		`(?!${CALL})(?:${VALUE}|&(?!\\w{1,40}=)){6,200}`,
		"i",
		looksChosen,
	),
	rule(`${PASSWORD}(?:=| ?[:=] (?=[a-z]{12,200}(?: +#|(?!.))))`, "[a-z]{12,200}(?!\\S)", "i", isRunOfWords),
	rule(
		`(?:${SECRET}(?:_base)?|client-key-data|pass(?<=(?:_|[{,]\\s{0,20}"?)pass)|"auth(?="))(?:${IS_GIVEN}|${IS})(?:${QUOTE})?`,
		`${VALUE}{8,9999}`,
		"i",
		looksRandom,
	),
	rule(`(?:${PASSWORD}|_key|_token) `, "[A-Za-z0-9+/]{12,9999}", "i", looksRandom),
];

/** A BEGIN line, or else the way that each format's first line of key material starts, as `grep` may show it alone. */
const KEY_START =
	"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----|MII(?=\\w{2,4}IBA[AD])|b3BlbnNzaC1rZXktdjE|MHcCAQEE|MIGHAgEA";
/** Up to the END line, or to the end of what a key could fill if the output was cut before that. */
const PRIVATE_KEY = new RegExp(`(${KEY_START})((?:[^-]|-(?!----)){30,16000})(?=(-----END)|)`, "g");
const KEY_MATERIAL = /[A-Za-z0-9+/]{30,}={0,2}/g;

/** Each line may start with a file name, a line number or a diff's sign, so the key is found by its long random runs. */
function maskPrivateKeys(text: string): string {
	return text.replace(PRIVATE_KEY, (_whole, start: string, body: string, end?: string) => {
		const masked = body.replace(KEY_MATERIAL, (run) => (/[A-Z]/.test(run) && !isName(run) ? MASK : run));
		// The last line of a key can be too short to tell.
		return start + (end && masked !== body ? MASK : masked);
	});
}

/** Most texts match no rule, and one pattern for all the rules with the same flags tells that in half the time. */
const SCREENS = [...Map.groupBy(RULES, ([{ flags }]) => flags)].map(([flags, rules]) => ({
	flags,
	screen: new RegExp(rules.map(([{ source }]) => source).join("|"), flags),
}));

export function mask(text: string): string {
	const hits = SCREENS.filter(({ screen }) => text.search(screen) >= 0);
	const rules = hits.length > 0 ? RULES.filter(([pattern]) => hits.some(({ flags }) => flags === pattern.flags)) : [];
	return rules.reduce(
		(result, [pattern, test]) =>
			result.replace(pattern, (whole, kept: string, value: string) => (!test || test(value) ? kept + MASK : whole)),
		maskPrivateKeys(text),
	);
}

/** What session text goes through before it is cut, so that no half of a key survives. */
export function maskAndStripEscapes(text: string): string {
	return mask(plain(text));
}
