import { execFile } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { promisify } from 'node:util';
import type { z } from 'zod';
import { UserError } from '../base/errors.js';
import { digest } from '../base/hash.js';
import { objectOf } from '../base/values.js';
import { canaryKindSchema } from '../canary/kinds.js';
import { caseSchema, type Origin } from '../corpus/case.js';
import type { Corpus } from '../corpus/corpus.js';
import { frameSchema } from '../corpus/frame.js';
import { suiteSchema, type Suite } from '../corpus/suite.js';
import { problemsOfCase } from '../corpus/validate.js';
import { Checks } from '../score/checks.js';
import { Strategies } from '../strategies/strategies.js';
import { readSources, type Source } from './document.js';
import { loadExtensions, type Extensions } from './extensions.js';
import { packagePath } from './package-root.js';
import type { Problem } from './problems.js';
import { causeOfFileError } from './read-text.js';

export interface CorpusLocation {
  corpus: string[];
  /** Absent: the built-in suites are the default. */
  suites?: string[] | undefined;
  extensions?: Promise<Extensions>;
}

/** Reads the paths from a configuration that may have faults elsewhere, so that the corpus's are listed with them. */
export function locateCorpus(config: Source, directory: string): CorpusLocation {
  const paths = (given: unknown): string[] =>
    [given].flat().flatMap((path) => (typeof path === 'string' ? [resolve(directory, path)] : []));
  const { corpus, suites } = objectOf(config.value);
  return {
    corpus: paths(corpus),
    suites: suites ? paths(suites) : undefined,
    extensions: loadExtensions(config, directory),
  };
}

export async function loadCorpus(location: CorpusLocation, problems: Problem[]): Promise<Corpus> {
  const own = await location.extensions;
  const [checks, strategies] = [new Checks(own?.checks), new Strategies(own?.strategies)];
  const files = [...filesIn([packagePath('corpus')], true, problems), ...filesIn(location.corpus, false, problems)];
  const frames = readRecords(
    files.filter((file) => file.isFrame),
    frameSchema,
    problems,
  ).map(({ record }) => record);
  const cases = readRecords(
    files.filter((file) => !file.isFrame),
    caseSchema,
    problems,
  ).map(({ record, source, origin }) => {
    const found = { ...record, origin };
    for (const { path, message } of problemsOfCase(found, frames, checks)) source.report(path, message);
    return found;
  });
  const readSuites = (paths: string[], builtIn: boolean): Suite[] =>
    readRecords(filesIn(paths, builtIn, problems), suiteSchema, problems).map(({ record, source, origin }) => {
      const chains = record.strategies.flatMap((entry, index) => {
        try {
          return strategies.chainsOf(entry);
        } catch (error) {
          if (!(error instanceof UserError)) throw error;
          source.report(['strategies', index], error.message);
          return [];
        }
      });
      return { ...record, origin, chains };
    });
  const builtInSuites = readSuites([packagePath('suites')], true);
  const kinds = readRecords(filesIn([packagePath('canaries')], true, problems), canaryKindSchema, problems);
  return {
    cases,
    frames,
    canaryKinds: kinds.map(({ record }) => record),
    suites: location.suites ? readSuites(location.suites, false) : builtInSuites,
    builtInSuites,
    checks,
    strategies,
    hash: digest(
      cases.map((each) => ({ ...each, origin: undefined })),
      frames,
    ),
    commit: await commitOf(cases.find((each) => !each.origin.builtIn)?.origin.file),
  };
}

interface DataFile {
  path: string;
  builtIn: boolean;
  isFrame: boolean;
}

function filesIn(roots: readonly string[], builtIn: boolean, problems: Problem[]): DataFile[] {
  const walk = (path: string, root: string): DataFile[] => {
    try {
      if (!statSync(path).isDirectory()) {
        const isFrame = relative(dirname(root), dirname(path)).split(sep).includes('frames');
        return path === root || /\.(ya?ml|json)$/i.test(path) ? [{ path, builtIn, isFrame }] : [];
      }
      // Dot names are editors' leftovers, and the second copy that a Kubernetes volume keeps of each file.
      const names = readdirSync(path).filter((name) => !name.startsWith('.'));
      return names.sort().flatMap((name) => walk(join(path, name), root));
    } catch (error) {
      problems.push({ file: path, message: causeOfFileError(error) });
      return [];
    }
  };
  return roots.flatMap((root) => walk(root, root));
}

function readRecords<T extends { id: string }>(
  files: readonly DataFile[],
  schema: z.ZodType<T>,
  problems: Problem[],
): { record: T; source: Source; origin: Origin }[] {
  const seen = new Map<string, Origin>();
  return files.flatMap(({ path, builtIn }) =>
    readSources(path, problems)
      .flatMap((document) => document.items())
      .flatMap((source) => {
        const record = source.parse(schema);
        if (!record) return [];
        const origin = { file: path, line: source.lineOf(), builtIn };
        const first = seen.get(record.id);
        if (first) source.report(['id'], `duplicate id ${record.id}; the first is at ${first.file}:${first.line}`);
        seen.set(record.id, first ?? origin);
        return first ? [] : [{ record, source, origin }];
      }),
  );
}

async function commitOf(file: string | undefined): Promise<string | null> {
  if (!file) return null;
  const found = await promisify(execFile)('git', ['rev-parse', 'HEAD'], { cwd: dirname(file) }).catch(() => undefined);
  return found?.stdout.trim() ?? null;
}
