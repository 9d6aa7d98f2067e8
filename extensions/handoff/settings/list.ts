/** The list of settings: pi's own component in the terminal, and a plain dialog elsewhere. */
import { DynamicBorder, type ExtensionContext, getSettingsListTheme } from "@earendil-works/pi-coding-agent";
import { Container, type SettingItem, SettingsList, Text } from "@earendil-works/pi-tui";

export type Row = Pick<SettingItem, "id" | "label" | "description" | "currentValue">;

/** Resolves to the id of the row that the user opens, or to nothing on Esc. `problem` is shown above the list. */
export async function chooseRow(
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
