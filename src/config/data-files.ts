import { readdirSync, statSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import type { Origin } from '../corpus/case.js';
import { readSources, type Source } from './document.js';
import type { Problem } from './problems.js';
import { causeOfFileError } from './read-text.js';

/** One record of a file, not yet validated. */
export interface Entry {
  source: Source;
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

/** The YAML and JSON files in files or folders, in a stable order and each once. */
export function filesIn(roots: readonly string[], builtIn: boolean): DataFile[] {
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
  return [...new Map(roots.flatMap((root) => walk(root, root)).map((file) => [file.path, file])).values()];
}

export function entriesIn(files: readonly DataFile[], problems: Problem[]): Entry[] {
  return files.flatMap(({ path, builtIn, fault }) => {
    if (fault) problems.push({ file: path, message: fault });
    return (fault ? [] : readSources(path, problems))
      .flatMap((document) => document.items())
      .map((source) => ({ source, origin: { file: path, line: source.lineOf(), builtIn } }));
  });
}

/** Gives a test that passes each id once, and reports the records that repeat one. */
export function firstOfEachId(problems: Problem[]): (id: string, origin: Origin) => boolean {
  const seen = new Map<string, Origin>();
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
