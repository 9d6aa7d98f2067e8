import { globSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { mask, maskAndStripEscapes } from "../extensions/shared/mask.ts";
import { PACKAGE, PI_PACKAGE } from "./support/world.ts";

const body = fc.stringMatching(/^[A-Za-z0-9]{32,60}$/).map((rest) => `Q7${rest}`);
const PLACES = [
	...[
		"sk-ant-api03-",
		"sk-proj-",
		"sk-or-v1-",
		"sk_live_",
		"gsk_",
		"xai-",
		"hf_",
		"ghp_",
		"github_pat_",
		"glpat-",
		"xoxb-",
		"AIza",
		"npm_",
	].map((prefix) => (secret) => prefix + secret),
	(secret) => `MISTRAL_API_KEY=${secret}`,
	(secret) => `aws_secret_access_key = ${secret}`,
	(secret) => `{"apiKey": "${secret}"}`,
	(secret) => `x-api-key: ${secret}`,
	(secret) => `the password is ${secret}`,
	(secret) => `Authorization: Bearer ${secret}`,
	(secret) => `postgres://app:${secret}@localhost/db`,
	(secret) => `eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.${secret}`,
	(secret) => `-----BEGIN RSA PRIVATE KEY-----\n${secret}\n${secret}\n-----END RSA PRIVATE KEY-----`,
];

test("a secret is masked wherever it stands, and the text around it is kept", async () => {
	await fc.assert(
		fc.property(
			fc.constantFrom(...PLACES),
			body,
			fc.lorem(),
			fc.constantFrom(" ", "\n", '"', " \u001b[1m", "\\n", "키는"),
			(place, secret, words, gap) => {
				const masked = maskAndStripEscapes(`${words}${gap}${place(secret)} ${words}`);
				expect([masked.includes(secret.slice(0, 12)), masked.startsWith(words), masked.endsWith(words)]).toEqual([
					false,
					true,
					true,
				]);
				expect(mask(masked)).toBe(masked);
			},
		),
		{ seed: 7, numRuns: 800 },
	);
});

test.each([
	"const token = await getAccessToken2(user);",
	"password: string;",
	"apiKey: process.env.OPENAI_API_KEY,",
	"export GITHUB_TOKEN=$(gh auth token)",
	"MAX_TOKEN=200000",
	"secret = base64Secret;",
	'<div class="sk-fading-circle-with-a-long-name">',
	"https://example.com:8080/a@b",
	"commit 3fe617a9c0de4b5f8a7d6c5b4a39281706f5e4d3",
	"Basic authentication/authorization is off",
	'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) return parse(pem);',
])("ordinary code is left alone: %s", (line) => {
	expect(mask(line)).toBe(line);
});

test("this package's source and pi's tools and modes are left alone", () => {
	const files = [
		...globSync(`${PACKAGE}/extensions/**/*.ts`),
		...globSync(`${PI_PACKAGE}/dist/{core/tools,modes}/**/*.js`),
	];
	const changed = files.flatMap((file) => readFileSync(file, "utf8").split("\n")).filter((line) => mask(line) !== line);
	expect([files.length > 100, changed]).toEqual([true, []]);
});

test.each(["sk-", "token=", "Bearer ", "eyJ", "-----BEGIN PRIVATE KEY-----"])(
	"a run of 20 MB after %s is survived",
	(start) => {
		expect(mask(`${start}${"a1".repeat(10_000_000)} end`).endsWith("a1 end")).toBe(true);
	},
);

test("a value that almost reads as an identifier is masked", () => {
	expect(mask(`token=a${"Ab".repeat(200)}1111`)).toBe("token=[masked]");
});
