/** Reading and replacing small files. */
import { isUtf8 } from "node:buffer";
import {
	accessSync,
	constants,
	existsSync,
	mkdirSync,
	readFileSync,
	realpathSync,
	renameSync,
	rmSync,
	statSync,
	writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const LOCK = { tries: 50, pauseMs: 20, staleMs: 10_000 };

/** Without a BOM. */
export function readText(path: string): string {
	const bytes = readFileSync(path);
	if (!isUtf8(bytes)) throw new Error(`${path} is not UTF-8 text; save it as that.`);
	if (bytes.includes(0)) throw new Error(`${path} is not UTF-8 text: it holds NUL bytes, as UTF-16 does.`);
	return new TextDecoder().decode(bytes);
}

/** A file that a person has named. Each error says what is wrong with it. */
export function readDocument(path: string, mostKilobytes: number): string {
	if (!existsSync(path)) throw new Error(`${path} does not exist.`);
	const stats = statSync(path);
	if (!stats.isFile()) throw new Error(`${path} is not a file.`);
	if (stats.size > mostKilobytes * 1024) throw new Error(`${path} is larger than ${mostKilobytes} KB.`);
	const text = readText(path).trim();
	if (!text) throw new Error(`${path} is empty.`);
	return text;
}

/** Writes all of `text` or nothing, also on a full disk. A file that exists keeps its mode, and links to it hold. */
export function replaceFile(path: string, text: string, mode?: number): void {
	const exists = existsSync(path);
	const target = exists ? realpathSync(path) : path;
	const partial = partialOf(target);
	try {
		writeFileSync(partial, text, { mode: exists ? statSync(target).mode : mode });
		renameSync(partial, target);
	} finally {
		rmSync(partial, { force: true });
	}
}

/** Runs `change` while no other pi changes the file. The lock is the one that pi takes for its settings. */
export async function withLock<T>(path: string, change: () => T): Promise<T> {
	const lock = `${path}.lock`;
	mkdirSync(dirname(path), { recursive: true });
	for (let tries = 0; tries < LOCK.tries; tries++) {
		const takenAt = statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
		if (takenAt !== undefined && Date.now() - takenAt > LOCK.staleMs) rmSync(lock, { recursive: true, force: true });
		// This returns nothing if the folder was there already.
		if (mkdirSync(lock, { recursive: true }) === undefined) await sleep(LOCK.pauseMs);
		else {
			try {
				return change();
			} finally {
				rmSync(lock, { recursive: true, force: true });
			}
		}
	}
	throw new Error(`${path} is locked by another pi; try again.`);
}

/** Throws unless `replaceFile` could write there. Only trying tells, as permissions do not show a read-only disk. */
export function checkWritable(path: string): void {
	if (!existsSync(dirname(path))) throw new Error(`The folder ${dirname(path)} does not exist.`);
	// Root may write to any file, so only the mode shows what its owner wants.
	if (existsSync(path) && !(statSync(path).mode & 0o222))
		throw new Error(`${path} is read-only, so it is left as it is.`);
	try {
		if (existsSync(path)) accessSync(path, constants.W_OK);
		writeFileSync(partialOf(path), "");
		rmSync(partialOf(path));
	} catch (error) {
		throw new Error(`${path} cannot be written (${(error as NodeJS.ErrnoException).code}).`);
	}
}

function partialOf(path: string): string {
	return `${path}.${process.pid}.tmp`;
}
