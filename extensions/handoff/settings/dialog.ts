/** `/handoff --settings`. Each change is checked as it is made, and is a draft until it is saved. */
import { isDeepStrictEqual } from "node:util";
import {
	DynamicBorder,
	type ExtensionAPI,
	type ExtensionContext,
	getSettingsListTheme,
	hasTrustRequiringProjectResources,
} from "@earendil-works/pi-coding-agent";
import { Container, type SettingItem, SettingsList, Text } from "@earendil-works/pi-tui";
import { modelNames } from "../../shared/model/models.ts";
import {
	announceSettings,
	describeValue,
	problemWith,
	readSettings,
	SETTING_NAMES,
	SETTINGS,
	type Setting,
	type SettingName,
	type Settings,
} from "../../shared/settings.ts";
import { tell } from "../../shared/tell.ts";
import { messageOf, plain } from "../../shared/text/text.ts";
import { commonTemplates, findTemplates, loadTemplate } from "../notes/templates.ts";
import { WRITERS } from "../notes/writer.ts";
import { type Changes, readSaved, type Scope, saveChanges, settingsPath } from "./store.ts";

const SCOPES = [
	{ id: "user", label: "Save for me" },
	{ id: "project", label: "Save for this project" },
] as const;

export async function editSettings(pi: ExtensionAPI, ctx: ExtensionContext): Promise<void> {
	if (!ctx.hasUI) throw new Error(`--settings needs a UI; edit the "handoff" key in ${settingsPath(ctx, "user")}.`);
	const draft = { ...readSettings(pi) };
	const changes: Changes = {};
	let [selected, problem] = ["", ""];
	for (;;) {
		const isChanged = Object.keys(changes).length > 0;
		const title = isChanged ? "Handoff settings (* is not saved yet)" : "Handoff settings";
		const id = await chooseRow(ctx, title, rowsOf(ctx, draft, changes), selected, plain(problem));
		if (id === undefined) return isChanged ? tell(ctx, "The changes were not saved.") : undefined;
		[selected, problem] = [id, ""];
		const name = SETTING_NAMES.find((each) => each === id);
		try {
			if (!name) return await saveDraft(pi, ctx, id as Scope, draft, changes);
			const value = await askForValue(pi, ctx, name, draft[name]);
			if (value === undefined) continue;
			const fault = problemWith(name, value);
			if (fault) throw new Error(`${SETTINGS[name].label} ${fault}.`);
			if (name === "template") loadTemplate(pi, ctx, String(value));
			changes[name] = value;
			Object.assign(draft, { [name]: value ?? SETTINGS[name].default });
		} catch (error) {
			problem = messageOf(error);
		}
	}
}

function rowsOf(ctx: ExtensionContext, draft: Settings, changes: Changes): Row[] {
	const settings = SETTING_NAMES.map((name) => ({
		id: name,
		label: SETTINGS[name].label,
		description: `${SETTINGS[name].help} (${name})`,
		currentValue: plain(describeValue(name, draft[name])) + (name in changes ? " *" : ""),
	}));
	const saves = SCOPES.map(({ id, label }) => ({ id, label, description: settingsPath(ctx, id), currentValue: "" }));
	return [...settings, ...saves];
}

/** Resolves to null for the default, and to nothing if the user backs out. */
async function askForValue(pi: ExtensionAPI, ctx: ExtensionContext, name: SettingName, now: unknown): Promise<unknown> {
	const { label, choices, unset, expected, default: usual }: Setting = SETTINGS[name];
	if (choices) {
		const lists = {
			writers: () => [...WRITERS, ...modelNames(ctx)],
			templates: () => [...findTemplates(pi, ctx).keys()],
			models: () => ["session", ...modelNames(ctx)],
		};
		const values = typeof choices === "string" ? lists[choices]() : choices;
		const choice = await ctx.ui.select(label, [...(unset ? [unset] : []), ...values]);
		return choice !== undefined && choice === unset ? null : choice;
	}
	const title = `${label}: ${expected}. Now ${plain(describeValue(name, now))}; empty means ${describeValue(name, usual)}.`;
	const typed = (await ctx.ui.input(title))?.trim();
	if (typed === undefined) return undefined;
	if (typed === "" || typed === unset) return null;
	try {
		return JSON.parse(typed);
	} catch {
		// The check names it.
		return typed;
	}
}

async function saveDraft(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	scope: Scope,
	draft: Settings,
	changes: Changes,
): Promise<void> {
	if (Object.keys(changes).length === 0) return tell(ctx, "Nothing was changed.");
	if (scope === "project" && !ctx.isProjectTrusted()) {
		throw new Error("pi reads no settings from this project, as it is not trusted; /trust changes that.");
	}
	if (scope === "user" && changes.template && !commonTemplates().has(String(changes.template))) {
		throw new Error(`Only this project has "${changes.template}", so save it for the project.`);
	}
	const isFirstOfProject = scope === "project" && !hasTrustRequiringProjectResources(ctx.cwd);
	await saveChanges(ctx, scope, changes);
	announceSettings(pi, readSaved(ctx));

	const now = readSettings(pi);
	const overridden = SETTING_NAMES.filter((name) => name in changes && !isDeepStrictEqual(now[name], draft[name]));
	const lines = [
		`Saved in ${settingsPath(ctx, scope)}.`,
		overridden.length > 0 && `The other settings file also sets ${overridden.join(", ")}, and the project's wins here.`,
		isFirstOfProject && "From its next start, pi reads that file only if you trust this project.",
	];
	tell(ctx, lines.filter(Boolean).join(" "));
}

type Row = Pick<SettingItem, "id" | "label" | "description" | "currentValue">;

/**
 * pi's own list in the terminal, and a plain dialog elsewhere. Resolves to the id of the row that the user opens, or to
 * nothing on Esc. `problem` is shown above the list.
 */
async function chooseRow(
	ctx: ExtensionContext,
	title: string,
	rows: Row[],
	selected: string,
	problem = "",
): Promise<string | undefined> {
	if (ctx.mode !== "tui") {
		const labels = rows.map(({ label, currentValue }) => [label, currentValue].filter(Boolean).join(": "));
		const choice = await ctx.ui.select([title, problem].filter(Boolean).join("\n"), labels);
		return rows[labels.indexOf(choice ?? "")]?.id;
	}
	return ctx.ui.custom<string | undefined>((_tui, theme, _keybindings, close) => {
		// A row reports Enter only if it has values to go through.
		const items = rows.map((row) => ({ ...row, values: [row.currentValue] }));
		const list = new SettingsList(items, items.length, getSettingsListTheme(), close, () => close(undefined));
		list.selectItem(selected);
		const border = (): DynamicBorder => new DynamicBorder((text) => theme.fg("border", text));
		const frame = new Container();
		frame.addChild(border());
		frame.addChild(new Text(theme.fg("accent", theme.bold(title)), 1, 0));
		if (problem) frame.addChild(new Text(theme.fg("error", problem), 1, 0));
		frame.addChild(list);
		frame.addChild(border());
		return Object.assign(frame, { handleInput: (data: string) => list.handleInput(data) });
	});
}
