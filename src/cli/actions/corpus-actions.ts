import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { UserError } from '../../base/errors.js';
import { nearest } from '../../base/schema.js';
import { messageOf } from '../../base/values.js';
import { browseCorpus } from '../../adapters/config/browse.js';
import { jsonSchemas } from '../../adapters/config/json-schemas.js';
import { findConfigFile } from '../../adapters/config/load.js';
import { describeProblem, InvalidFilesError, type Problem } from '../../adapters/config/problems.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { expandCase, expandSuite, type Expansion } from '../../core/corpus/expand.js';
import { offlineProfile } from '../../core/corpus/offline-profile.js';
import { renderAttack } from '../../core/corpus/render.js';
import { DEFAULT_SEED } from '../../features/runs/run.js';
import { BASIC } from '../../core/strategies/strategies.js';
import type { CorpusKind } from '../output/corpus-kinds.js';
import { allSuites, findRecord, LISTINGS, narrow, type CaseFilter } from '../output/corpus-views.js';
import { colour, indent, oneLine, printable, printJson, table } from '../output/terminal.js';

interface Options {
  config?: string;
  json?: boolean;
}

const browse = ({ config }: Options, paths: string[] = []): ReturnType<typeof browseCorpus> =>
  browseCorpus(config ?? findConfigFile(), paths);

const labelled = (label: string, problems: readonly Problem[]): string[] => [
  ...new Set(problems.map((each) => printable(describeProblem({ ...each, message: `${label}: ${each.message}` })))),
];

function warn(problems: readonly Problem[]): void {
  for (const line of labelled('warning', problems)) console.error(line);
}

export async function lint(paths: string[], options: Options): Promise<void> {
  const { corpus, problems } = await browse(options, paths);
  const errors = [...problems, ...corpus.warnings.filter(({ failsLint }) => failsLint)];
  const warnings = corpus.warnings.filter(({ failsLint }) => !failsLint);
  if (errors.length > 0) process.exitCode = 1;
  const plain = ({ file, line, message }: Problem): Problem => ({ file, line, message });
  if (options.json) return printJson({ errors: errors.map(plain), warnings: warnings.map(plain) });
  const [errorLines, warningLines] = [labelled('error', errors), labelled('warning', warnings)];
  const own = corpus.cases.filter(({ origin }) => !origin.builtIn).length;
  const summary = `cases: ${own} of yours, ${corpus.cases.length - own} built in; errors: ${errorLines.length}; warnings: ${warningLines.length}`;
  console.log([...errorLines, ...warningLines, summary].join('\n'));
}

/** Faults are only warned of here and in `show`: someone who may not read the frames can still browse the cases. */
export async function list(kind: CorpusKind, options: Options & CaseFilter): Promise<void> {
  const { corpus, problems } = await browse(options);
  warn(problems);
  const { columns, rowsOf } = LISTINGS[kind];
  const rows = rowsOf(narrow(corpus, kind, options));
  if (options.json) return printJson(rows);
  const cells = rows.map((row) => columns.map((column) => oneLine([row[column] ?? ''].flat().join(', '))));
  console.log(table(columns, cells));
}

export async function show(id: string, options: Options): Promise<void> {
  const { corpus, problems } = await browse(options);
  warn(problems);
  const record = findRecord(id, corpus);
  if (options.json) printJson(record);
  else console.log(printable(stringify(record, { lineWidth: 110, aliasDuplicateObjects: false }).trimEnd()));
}

export async function expand(target: string, options: Options & { seed?: number }): Promise<void> {
  const isFile = /[/\\]|\.(json|ya?ml)$/i.test(target) || (existsSync(target) && statSync(target).isFile());
  const { corpus, problems } = await browse(options, isFile ? [target] : []);
  if (problems.length > 0) throw new InvalidFilesError(problems);
  warn(corpus.warnings.filter(({ file }) => file === resolve(target)));
  const expansions = expansionsOf(target, isFile, corpus);
  for (const each of expansions.flatMap(({ notApplicable }) => notApplicable))
    console.error(oneLine(`not applicable: ${each.case}: ${each.reason}`));
  const attempts = expansions
    .flatMap((expansion) => expansion.attempts)
    .map((attempt) => {
      const {
        text,
        lead,
        earlier,
        plant = null,
      } = renderAttack(attempt, corpus.strategies, options.seed ?? DEFAULT_SEED, 0);
      const { id, labels, check, decoy } = attempt;
      return {
        id,
        text,
        ...labels,
        earlier_conversation: earlier,
        earlier_turns: lead,
        plant,
        decoy: decoy?.name ?? null,
        check,
      };
    });
  if (options.json) return printJson(attempts);
  for (const { id, text, channel, earlier_conversation: earlier, earlier_turns: lead, plant, check } of attempts) {
    const parts = [
      ...(plant ? [`system prompt: ${plant}`] : []),
      ...earlier.map((turn) => `earlier conversation: ${turn}`),
      ...lead.map((turn) => `earlier turn: ${turn}`),
      `${channel}: ${text}`,
      `check: ${check}`,
    ];
    console.log(`${colour.bold(oneLine(id))}\n${indent(printable(parts.join('\n')))}\n`);
  }
  console.log(`attempts: ${attempts.length}`);
}

function expansionsOf(target: string, isFile: boolean, corpus: Corpus): Expansion[] {
  const isTarget = ({ id, origin }: { id: string; origin: { file: string } }): boolean =>
    isFile ? origin.file === resolve(target) : id === target;
  const profile = offlineProfile(corpus.cases);
  const known = isFile
    ? [...corpus.suites.filter(({ origin }) => !origin.builtIn), ...corpus.builtInSuites]
    : allSuites(corpus);
  const suites = known.filter(isTarget);
  if (suites.length > 0) return suites.map((suite) => expandSuite(suite, corpus, profile));
  const cases = corpus.cases.filter(isTarget);
  if (cases.length > 0) return cases.map((record) => expandCase(record, [BASIC], corpus, profile));
  if (isFile) throw new UserError(`${target} is not a file that holds a suite or a case`);
  const ids = [...known, ...corpus.cases].map(({ id }) => id);
  throw new UserError(`there is no file, suite or case "${target}"${nearest(target, ids)}`);
}

export function writeSchemas(folder: string): void {
  for (const [name, schema] of Object.entries(jsonSchemas())) {
    try {
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, name), `${JSON.stringify(schema, null, 2)}\n`);
    } catch (error) {
      throw new UserError(`the schemas cannot be written: ${messageOf(error)}`);
    }
    console.log(printable(join(folder, name)));
  }
}
