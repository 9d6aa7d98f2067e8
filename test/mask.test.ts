import { globSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { mask, maskAndStripEscapes } from "../extensions/shared/text/mask.ts";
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
	(secret) => `deploy --token ${secret}`,
	(secret) => `cli --api-key=${secret}`,
	(secret) => `vault login --client-secret '${secret}'`,
	(secret) => `Authorization: token ${secret}`,
	(secret) => `curl -H 'X-Auth-Token: ${secret}'`,
	(secret) => `Ocp-Apim-Subscription-Key: ${secret}`,
	(secret) => `Cookie: theme=dark; session=${secret}\n`,
	(secret) => `API key: ${secret}`,
	(secret) => `**Token:** \`${secret}\``,
	(secret) => `SECRET_KEY_BASE=${secret}`,
	(secret) => `secret_key_base: ${secret}`,
	(secret) => `STRIPE_KEY: "${secret}"`,
	(secret) => `AccountName=a;AccountKey=${secret}==;`,
	(secret) => `https://maps.example.com/v1?key=${secret}`,
	(secret) => `//registry.example.com/:_authToken=${secret}`,
	(secret) => `k.pem:1:-----BEGIN PRIVATE KEY-----\nk.pem-2-${secret}\nk.pem-3-${secret}\n`,
	(secret) => `+-----BEGIN OPENSSH PRIVATE KEY-----\n+${secret}\n+${secret}\n`,
	(secret) => `k.pem:2:MIIEvQIBADANBgkqhkiG9w0BAQEFAASC${secret}\nk.pem:3:${secret}\n`,
	(secret) => `https://${secret}@example.com/a.git`,
	(secret) => `aws configure set aws_secret_access_key ${secret}`,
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

const PASSWORD_PLACES = [
	"mysql -u root -p§ shop",
	"mysqldump -p'§' shop",
	"curl -s -u admin:§ localhost",
	"curl --user 'admin:§' localhost",
	"sshpass -p § ssh host",
	"docker login -u me -p § registry",
	"redis-cli -h cache -a §",
	"sqlcmd -U sa -P §",
	"CREATE USER a IDENTIFIED BY '§'",
	"ALTER ROLE a WITH PASSWORD '§'",
	"openssl rsa -passin pass:§",
	"psql --password=§",
	"tool --db-password § run",
	"PGPASSWORD=§ psql",
	"Server=db;Uid=sa;Pwd=§;",
	"Data Source=db;User Id=sa;Password=§;",
	"jdbc:mysql://db/shop?user=a&password=§",
	"redis://:§@cache:6379",
	"'password' => '§',",
	"password: §",
	"<password>§</password>",
	"The password is §",
	"Log in (user: bob, password: §): it works",
	"Config(password: §, port: 1)",
];

test.each(["host=db password=§ user=app", "db:\n  password: §\n  port: 5432", "password = §"])(
	"a password of plain words is masked in %j",
	(place) => {
		expect(mask(place.replace("§", "correcthorse"))).toBe(place.replace("§", "[masked]"));
	},
);

test.each(PASSWORD_PLACES)("a password that a person chose is masked in %s", (place) => {
	for (const password of ["Tr0ub4dor3xyz", "hunter2222", "S3cr3t!pw", "p@ssw0rd99"]) {
		expect(mask(place.replace("§", password))).toBe(place.replace("§", "[masked]"));
	}
});

test("a key in quotes is masked whole, whatever signs it holds", () => {
	expect(mask("SECRET_KEY = '(x!k7&2m$q_v9#r+e)4w^t=z8@b*n5c%h1-j3f6g0d&s2a7p'")).toBe("SECRET_KEY = '[masked]'");
});

test("an ampersand is part of a password, unless another parameter follows it", () => {
	expect(["password: Xy7&k2Lq", "password=hunter22&user=me"].map(mask)).toEqual([
		"password: [masked]",
		"password=[masked]&user=me",
	]);
});

test.each([
	'api_key: str = "§"',
	'def connect(host: str, password: Optional[str] = "§"):',
	'secret_key: SecretStr = SecretStr("§")',
	'token: str | None = Field(default="§")',
	"const apiKey: string = '§';",
	'const API_KEY: &str = "§";',
	'var apiKey string = "§"',
	'char password[] = "§";',
	'setenv("SECRET_KEY", "§", 1);',
	'monkeypatch.setenv(\n    "STRIPE_KEY",\n    "§",\n)',
	'System.setProperty("db.password", "§")',
	'{"code":"os.getenv(\\"API_KEY\\", \\"§\\")"}',
	"os.environ.get('DB_PASSWORD', default='§')",
	'os.getenv("JWT_SECRET") or "§"',
	'process.env.API_TOKEN ?? "§"',
	"setenv SECRET_KEY §",
	'#define API_KEY "§"',
	'secret_key = b"§"',
	'env::var("API_KEY").unwrap_or("§")',
	'{"name":"API_KEY","value":"§"}',
	'headers.set("Authorization", "Token §")',
	"DB_PASS: §",
	'auth: { user: "me", pass: "§" }',
	'{"auths": {"registry": {"auth": "§"}}}',
	"client-key-data: §",
	"DB_PASS = '§'",
	"ENV DB_PASSWORD §",
	"- name: DB_PASSWORD\n  value: §\n- name: PORT",
	'- name: "API_KEY"\r\n  value: "§"',
	'{"name": "GITHUB_TOKEN", "value": "§"}',
	'<add key="ApiKey" value="§" />',
])("a value at a distance from its name is masked in %j", (place) => {
	for (const secret of ["Zx9Qw7Lm2Kp4Vb8Nc3Rt", "9f86d081884c7d659a2feaa0c55ad015"])
		expect(mask(place.replace("§", secret))).toBe(place.replace("§", "[masked]"));
});

test.each([
	'password: str = "§"',
	'getenv("DB_PASSWORD", "§")',
	"- name: DB_PASSWORD\n  value: §",
	"$" + "{DB_PASSWORD:-§}",
])("a short password is masked in %j", (place) => {
	for (const password of ["hunter2", "swordfish"]) expect(mask(place.replace("§", password))).not.toContain(password);
});

test.each([
	"def login(user: str, password: Argon2id, token: RSAKey2048) -> None:",
	"fn check(\n    password: Sha256,\n    salt: u8,\n) {",
	"const check = (password: Bytes32) => true;",
	"password: Base64Str = None",
	'def login(password: str, role = "administrator"):',
	'fields = ["password", "username"]',
	'require("DB_PASSWORD", "DB_USER")',
	'getenv("PARTITION_KEY", "tenant_id")',
	'getenv("TOKEN_URL", "https://example.com/oauth2/token")',
	"- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:",
	"- name: DB_PASSWORD\n  value: $(FROM_VAULT)",
	'SECRET = os.getenv("SECRET")',
	"Use PARTITION_KEY=tenant_id here",
	"SORT_KEY=createdAt CACHE_KEY=user-profile-v2",
	"API_KEY=process.env.API_KEY",
	"DB_PASSWORD=os.environ['DB_PASSWORD']",
	"DB_PASSWORD=/run/secrets/db_password",
	"SSH_KEY=~/.ssh/id_ed25519",
	"--key certs/server-2024.pem --token $TOKEN --password-stdin",
	"pass --password to the tool",
	"token: Uint8Array",
	"password: Base64String",
	"secret: Ed25519PrivateKey",
	"password = form.password2",
	"password = sha256(given)",
	"PASS: t0001-init.sh",
	'{"auth": "oauth2", "pass": "render-2"}',
	"git checkout sk-1234-fix-login-redirect-loop",
	"git checkout hf_2024_fix_the_oauth2_callback",
	"docker run -u 1000:1000 -p 8080:80 mysql",
	"mysql -u root -p shop",
	"docker run --name mysql -p3306:3306",
	"find /var/lib/mysql -print",
	"CSRF_TOKEN=csrf_token",
	"It starts with -----BEGIN PRIVATE KEY----- since commit 3fe617a9c0de4b5f8a7d6c5b4a39281706f5e4d3, so revert it",
	"--- PASS: TestOAuth2 (0.00s)",
	"PWD=/Users/dev1/shop",
	"apiKey: myApiKey,",
	"const apiKey = this._options.apiKey;",
	"mkdir -p build/out2",
	"const token = await getAccessToken2(user);",
	"password: string;",
	"password: authentication failed",
	"password = newpassphrase",
	"password = credentials",
	"password: RequiredField",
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
