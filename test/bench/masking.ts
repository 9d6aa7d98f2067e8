/** Masking time on text made to be hard for it: the start of each pattern, repeated without its end. */
import { maskAndStripEscapes } from "../../extensions/shared/text/mask.ts";
import { printTable } from "./measure.ts";

const UNITS = [
	"a",
	" ",
	"sk-",
	"eyJaaaaaaaaaaaa.",
	"://a:",
	"token=",
	`token=a${"A".repeat(60)}1111 `,
	'password="',
	"f(password: a",
	`token${" ".repeat(59)}`,
	"Bearer ",
	" -p ",
	"curl ",
	"--",
	"Cookie: a=",
	"-----BEGIN PRIVATE KEY-----",
	"\u001b]",
];

function time(unit, megabytes) {
	const text = unit.repeat((megabytes * 1e6) / unit.length);
	const start = performance.now();
	maskAndStripEscapes(text);
	return performance.now() - start;
}

export function benchMasking() {
	const rows = [2.5, 25].map((megabytes) => [
		`${megabytes} MB`,
		Math.max(...UNITS.map((unit) => time(unit, megabytes))),
	]);
	printTable("Masking", ["Text", "Slowest input, ms"], rows);
}
