import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { CORE_SCHEMA, load, type LoadOptions } from 'js-yaml';
import { isObject, messageOf } from '../../base/values.js';
import type { Origin } from '../../core/corpus/case.js';
import { readFileValues, FileValue, type Layout } from './document.js';
import type { Problem } from './problems.js';
import { causeOfFileError, readText } from './read-text.js';

// A failed checkout or mount leaves these, and what they should have held would go untested without a word.
const NO_RECORDS = 'it is empty; restore what it should hold, remove it, or write [] in it';
const NO_FILES = 'it holds no YAML or JSON file; add one, or take the folder out of the list';

/** One record of a file, not yet validated. */
export interface Entry {
  fileValue: FileValue;
  origin: Origin;
}

export interface DataFile {
  path: string;
  builtIn: boolean;
  /** It is in a folder named `frames`, or is that folder and could not be opened. */
  isFrame: boolean;
  /** Why it could not be opened. */
  fault?: string;
}

/**
 * The YAML and JSON files in files or folders, in a stable order and each once. With `mayBeEmpty`, a `.gitkeep` says
 * that a folder is waiting for its first file.
 */
export function filesIn(roots: readonly string[], builtIn: boolean, mayBeEmpty = false): DataFile[] {
  const walk = (path: string, root: string): DataFile[] => {
    const file = { path, builtIn, isFrame: relative(dirname(root), path).split(sep).includes('frames') };
    try {
      if (!statSync(path).isDirectory()) return path === root || /\.(ya?ml|json)$/i.test(path) ? [file] : [];
      // Dot names are editors' leftovers, and the second copy that a Kubernetes volume keeps of each file.
      const names = readdirSync(path).filter((name) => !name.startsWith('.'));
      return names.sort().flatMap((name) => walk(join(path, name), root));
    } catch (error) {
      return [{ ...file, fault: causeOfFileError(error) }];
    }
  };
  const under = (root: string): DataFile[] => {
    const files = walk(root, root);
    return files.length > 0 || (mayBeEmpty && existsSync(join(root, '.gitkeep')))
      ? files
      : [{ path: root, builtIn, isFrame: false, fault: NO_FILES }];
  };
  return eachOnce(roots.flatMap(under));
}

/** The first mention of each file. */
export function eachOnce(files: readonly DataFile[]): DataFile[] {
  const seen = new Set<string>();
  return files.filter(({ path }) => !seen.has(path) && seen.add(path));
}

export function entriesIn(files: readonly DataFile[], problems: Problem[]): Entry[] {
  return files.flatMap(({ path, builtIn, fault }) => {
    if (fault) problems.push({ file: path, message: fault });
    const before = problems.length;
    const documents = fault ? [] : (builtIn ? readBuiltIn : readFileValues)(path, problems);
    const records = documents.flatMap((document) => document.items()).filter(({ value }) => value !== undefined);
    // A file loses its bytes by accident. An empty list is typed.
    if (!fault && documents.length === 0 && problems.length === before)
      problems.push({ file: path, message: NO_RECORDS });
    return records.map((fileValue) => ({ fileValue, origin: { file: path, line: fileValue.lineOf(), builtIn } }));
  });
}

/** Every start reads these, so they get a parser that is several times quicker and gives the lines of records alone. */
function readBuiltIn(file: string, problems: Problem[]): FileValue[] {
  const lines = new Map<unknown, number>();
  const opened: number[] = [];
  const listener: LoadOptions['listener'] = (event, { line, result }) => {
    if (event === 'open') return void opened.push(line + 1);
    const start = opened.pop() ?? 1;
    if (isObject(result)) lines.set(result, start);
  };
  try {
    const value = load(readText(file), { schema: CORE_SCHEMA, listener });
    const layout: Layout = (path) => {
      const record = path.reduce<unknown>((each, key) => Object(each)[key], value);
      return { line: lines.get(record) ?? (path.length > 0 ? layout(path.slice(0, -1)).line : 1) };
    };
    return [new FileValue(file, value, problems, layout)];
  } catch (error) {
    problems.push({ file, message: messageOf(error) });
    return [];
  }
}

/** For a file that was named without its kind. A suite has none of the keys that mark a case or a plugin. */
export function holdsSuites({ path, isFrame, fault }: DataFile): boolean {
  const [first] = isFrame || fault ? [] : readFileValues(path, []).flatMap((document) => document.items());
  const record = first?.value;
  return isObject(record) && !['template', 'success_check', 'channel', 'cases'].some((key) => key in record);
}

/** Gives a test that passes each id once, and reports the records that repeat one. */
export function firstOfEachId(
  problems: Problem[],
  seen = new Map<string, Origin>(),
): (id: string, origin: Origin) => boolean {
  return (id, origin) => {
    const first = seen.get(id);
    if (!first) seen.set(id, origin);
    else {
      const message = `id: duplicate id ${id}; the first is at ${first.file}:${first.line}`;
      problems.push({ file: origin.file, line: origin.line, message });
    }
    return !first;
  };
}
