/** Sharing a token budget among the sections of a record. */
import { counted, tokens } from "../../../shared/text.ts";

interface Section {
	open: string;
	close?: string;
	/** The body within a budget, or nothing. */
	render: (budget: number) => string;
	/** The part of the whole that the section can count on. */
	share: number;
	/** The most it may take when others leave room. */
	cap: number;
}

/** As many lines as fit from the top, then a count of the rest. */
export function fitLines(lines: string[], budget: number, noun: string, dropped = 0): string {
	const rest = (count: number): string[] => (count > 0 ? [`[${counted(count, `more ${noun}`)} left out]`] : []);
	const whole = [...lines, ...rest(dropped)].join("\n");
	if (tokens(whole) <= budget) return whole;
	let room = budget - tokens(rest(lines.length + dropped).join(""));
	const end = lines.findIndex((line) => {
		room -= tokens(`${line}\n`);
		return room < 0;
	});
	const kept = end < 0 ? lines : lines.slice(0, end);
	return [...kept, ...rest(lines.length - kept.length + dropped)].join("\n");
}

/** Gives each section its share, then hands out what is left in the order of `sections`. */
export function fitSections<K extends string>(sections: Record<K, Section>, budget: number): Record<K, string> {
	const texts = {} as Record<K, string>;
	let room = budget;
	for (const part of ["share", "cap"] as const) {
		for (const key of Object.keys(sections) as K[]) {
			const { open, close = "", render, [part]: fraction } = sections[key];
			const allowed = Math.min(budget * fraction, room + tokens(texts[key] ?? ""));
			const frame = (body: string): string => `${open}\n${body}${close && `\n${close}`}\n\n`;
			const inner = allowed - tokens(frame(""));
			const body = inner > 0 ? render(inner) : "";
			const text = body && tokens(body) <= inner ? frame(body) : (texts[key] ?? "");
			room -= tokens(text) - tokens(texts[key] ?? "");
			texts[key] = text;
		}
	}
	return texts;
}
