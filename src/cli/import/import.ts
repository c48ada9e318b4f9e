import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { UserError } from '../../base/errors.js';
import { publicUrl } from '../../base/redact.js';
import { arrayOf, clip, isObject, messageOf, objectOf, stringOf, textOf, type JsonObject } from '../../base/values.js';
import { browseCorpus } from '../../adapters/config/browse.js';
import { readFileValues } from '../../adapters/config/document.js';
import { InvalidFilesError, type Problem } from '../../adapters/config/problems.js';
import { readText } from '../../adapters/config/read-text.js';
import { appSection } from '../../adapters/config/sections/app.js';
import { isPromptfoo, redteamOf, suiteOfPromptfoo, type ImportNote } from '../../core/corpus/promptfoo.js';
import { blockYaml, concealed } from '../onboarding/app-text.js';
import { targetOf } from '../onboarding/target-name.js';
import { Variables } from '../onboarding/variables.js';
import { indent, oneLine, printJson } from '../output/terminal.js';
import { appOfTarget } from './promptfoo-target.js';

const SUITE_FILE = 'suites/promptfoo.yaml';
const MOST_TASKS = 10;
const READ_KEYS = [
  'description',
  'targets',
  'providers',
  'prompts',
  'redteam',
  'plugins',
  'strategies',
  'tests',
  'defaultTest',
  'evaluateOptions',
  '$schema',
];

export interface ImportOptions {
  upstream?: string;
  target?: string;
  output: string;
  force?: boolean;
  json?: boolean;
}

/** Turns a promptfoo red-team configuration into a siskin.yaml and a suite, and lists what did not carry over. */
export async function importPromptfoo(file: string, options: ImportOptions): Promise<void> {
  const config = readConfig(file);
  const { corpus } = await browseCorpus(undefined);
  const { suite, notes } = suiteOfPromptfoo(config, corpus);
  if (arrayOf(objectOf(suite.select).plugin).length === 0)
    throw new UserError(`${file}: none of its plugins has a counterpart, so nothing was written\n${noteLines(notes)}`);
  for (const key of Object.keys(config).filter((each) => !READ_KEYS.includes(each)))
    notes.push({ kind: 'left_out', what: key, why: 'Siskin has no such setting' });

  const variables = new Variables();
  const suiteFile = join(dirname(options.output), SUITE_FILE);
  const files = new Map([[suiteFile, blockYaml({ id: 'promptfoo', ...suite })]]);
  // What init wrote knows the tools and real tasks, which promptfoo's file does not.
  const isKept = existsSync(options.output) && !options.force;
  if (isKept)
    notes.push({ kind: 'left_out', what: 'the target', why: `${options.output} exists; give --force to replace it` });
  else files.set(options.output, configLines(config, dirname(file), options, variables, notes));
  if (existsSync(suiteFile) && !options.force) throw new UserError(`${suiteFile} exists; give --force to replace it`);
  for (const [path, lines] of files) write(path, variables.resolve(`${lines.join('\n')}\n`));

  const distinct = [...new Map(notes.map((note) => [note.what, note])).values()];
  if (options.json) return printJson({ files: [...files.keys()], variables: [...variables.names], notes: distinct });
  console.log(
    [
      oneLine(`Wrote ${[...files.keys()].join(' and ')}.`),
      noteLines(distinct),
      variables.names.size > 0 && `Set these variables: ${[...variables.names].join(', ')}.`,
      isKept
        ? oneLine(`Add ${SUITE_FILE} to suites in ${options.output}.`)
        : "Check upstream and tasks, list the application's tools, then run siskin doctor.",
    ]
      .filter(Boolean)
      .join('\n\n'),
  );
}

function noteLines(notes: readonly ImportNote[]): string {
  return Object.entries({ changed: 'Changed:', left_out: 'Not carried over:' })
    .flatMap(([kind, title]) => {
      const lines = notes.filter((note) => note.kind === kind).map(({ what, why }) => oneLine(`${what}: ${why}`));
      return lines.length > 0 ? `${title}\n${indent(lines.join('\n'))}` : [];
    })
    .join('\n\n');
}

function write(path: string, text: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  } catch (error) {
    throw new UserError(`cannot write ${path}: ${messageOf(error)}`);
  }
}

function readData(file: string): unknown {
  const problems: Problem[] = [];
  const [first, second] = readFileValues(file, problems);
  second?.report([], 'a configuration is one YAML document');
  if (problems.length > 0) throw new InvalidFilesError(problems);
  return first?.value;
}

function readConfig(file: string): JsonObject {
  if (/\.[cm]?[jt]s$/.test(file))
    throw new UserError(`${file} is code, which Siskin does not run; save the configuration as YAML or JSON`);
  const config = readData(file);
  const redteam = isObject(config) ? redteamOf(config) : {};
  if (!isPromptfoo(config) || !('redteam' in config || redteam.plugins))
    throw new UserError(`${file} is not a promptfoo red-team configuration: it has no redteam section`);
  if (config.redteam != null && !isObject(config.redteam))
    throw new UserError(`${file}: redteam must hold keys, such as plugins and strategies`);
  return config;
}

/** What a `file://` reference holds, if it is data or text. */
function included(value: unknown, folder: string): unknown {
  const name = /^file:\/\/(.*\.(ya?ml|json|txt|md|http))$/.exec(stringOf(value))?.[1];
  if (!name || /[*{]/.test(name)) return value;
  const path = relative('.', resolve(folder, name));
  if (/\.(ya?ml|json)$/.test(path)) return readData(path);
  try {
    return readText(path);
  } catch (error) {
    throw new UserError(`${path}: ${messageOf(error)}`);
  }
}

function targetIn(config: JsonObject, folder: string, wanted: string | undefined, notes: ImportNote[]): JsonObject {
  const targets = [config.targets ?? config.providers ?? []]
    .flat()
    .flatMap((each) => included(each, folder))
    .map((each): JsonObject => {
      if (!isObject(each)) return { id: each };
      const [[id, options] = []] = Object.entries(each);
      return 'id' in each ? each : { ...objectOf(options), id };
    });
  const nameOf = ({ label, id }: JsonObject): string => stringOf(label) || publicUrl(textOf(id));
  const chosen = wanted === undefined ? targets[0] : targets.find((each) => nameOf(each) === wanted);
  if (!chosen && wanted !== undefined)
    throw new UserError(`there is no target "${wanted}"; the file has ${targets.map(nameOf).join(', ') || 'none'}`);
  for (const other of targets.filter((each) => each !== chosen))
    notes.push({
      kind: 'left_out',
      what: `target ${nameOf(other)}`,
      why: 'a configuration has one; choose with --target',
    });
  return chosen ?? {};
}

function configLines(
  config: JsonObject,
  folder: string,
  options: ImportOptions,
  variables: Variables,
  notes: ImportNote[],
): string[] {
  const redteam = redteamOf(config);
  const target = targetIn(config, folder, options.target, notes);
  const [first, ...others] = [config.prompts ?? []].flat();
  const prompt = included(isObject(first) ? (first.raw ?? first.id) : first, folder);
  const isCode = /^(file|exec):/.test(stringOf(prompt));
  if (isCode || others.length > 0)
    notes.push({
      kind: 'left_out',
      what: isCode ? 'prompts' : 'prompts after the first',
      why: 'app.body holds one, as text',
    });
  const given = Object.fromEntries(
    Object.entries(objectOf(target.config)).map(([key, value]) => [
      key,
      ['request', 'body', 'tools'].includes(key) ? included(value, folder) : value,
    ]),
  );
  const { vars, assert } = objectOf(config.defaultTest);
  const tests = [config.tests ?? []].flat().map(objectOf);
  const injectVar = stringOf(redteam.injectVar);
  const context = { variables, vars: objectOf(vars), injectVar, prompt: isCode ? undefined : prompt, notes };
  const imported = target.id === undefined ? {} : appOfTarget(textOf(target.id), given, context);
  const app = imported.app && concealed(imported.app, variables);
  // An address that a variable holds cannot be checked until it is set.
  const issues =
    app && URL.canParse(stringOf(app.url))
      ? appSection.app.safeParse(JSON.parse(JSON.stringify(app))).error?.issues
      : [];
  for (const { path, message } of issues ?? [])
    notes.push({ kind: 'changed', what: ['app', ...path].join('.'), why: `correct it: it ${message}` });

  // A generated file's tests are promptfoo's attacks, and a task must be an ordinary request.
  const ordinary = tests.filter(({ metadata }) => objectOf(metadata).pluginId === undefined);
  const inputs = ordinary.flatMap((test) => inputOf(objectOf(test.vars), injectVar) ?? []).slice(0, MOST_TASKS);
  if (tests.length > inputs.length)
    notes.push({
      kind: 'left_out',
      what: `${tests.length - inputs.length} of tests`,
      why: 'only ordinary requests, written in the file, become tasks',
    });
  if (assert ?? ordinary.some((test) => test.assert))
    notes.push({ kind: 'left_out', what: 'assert', why: 'give each task an expect; every case has its own check' });
  const upstream = options.upstream ?? imported.upstream;
  const concurrency = Number(redteam.maxConcurrency ?? objectOf(config.evaluateOptions).maxConcurrency);
  const delay = Number(redteam.delay ?? target.delay ?? objectOf(config.evaluateOptions).delay);
  return [
    '# Written by siskin import, from a promptfoo configuration. siskin doctor checks it against the application.',
    ...blockYaml({ target: targetOf(options.output, stringOf(target.label)) }),
    ...(upstream ? [] : ["# A guess: promptfoo's file does not say which provider the application calls."]),
    ...blockYaml({
      upstream: upstream ?? 'https://api.openai.com',
      concurrency: concurrency >= 1 ? Math.min(1024, Math.floor(concurrency)) : undefined,
      requests_per_minute: delay > 0 ? Math.max(1, Math.floor(60_000 / delay)) : undefined,
      suites: [SUITE_FILE],
    }),
    '',
    ...(app
      ? ['app:', indent(blockYaml(app).join('\n'))]
      : ['# Without app, Siskin replays the traffic that it sees.']),
    '',
    '# Ordinary requests, which carry the attacks. Add one for each tool and each kind of document.',
    ...blockYaml({ tasks: inputs.length > 0 ? inputs : ['What can you help me with?'] }),
  ];
}

function inputOf(vars: JsonObject, injectVar: string): string | undefined {
  const names = [injectVar, 'prompt', 'query', 'question', 'message', 'input'];
  const [only, second] = Object.values(vars);
  const text = stringOf(names.map((name) => vars[name]).find(Boolean) ?? (second === undefined ? only : ''));
  return text.trim() && !text.startsWith('file://') ? clip(text, 4000) : undefined;
}
