import { existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { arrayOf, isObject, objectOf, type JsonObject } from '../../base/values.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { isPromptfoo } from '../../core/corpus/promptfoo.js';
import { readAsMeant } from './as-meant.js';
import { loadCorpus, locateCorpus } from './corpus-files.js';
import { readFileValues, FileValue } from './document.js';
import { substituteEnvironment } from './environment.js';
import { readPatchFiles } from './patch-files.js';
import { InvalidFilesError, type Problem } from './problems.js';
import { configSchema, type Config } from './schema.js';
import { isLoopback } from './sections/deployment.js';

export interface Project {
  config: Config;
  corpus: Corpus;
}

export interface ProjectOptions {
  /** A configuration file. */
  file?: string | undefined;
  /** Top-level keys, as they are written in a file; each replaces the file's. */
  overrides?: JsonObject;
  env?: NodeJS.ProcessEnv;
}

/** The configuration file in the current folder, if there is one. */
export function findConfigFile(): string | undefined {
  return ['siskin.yaml', 'siskin.yml', 'siskin.json'].find((name) => existsSync(name));
}

/** Reads the configuration and all that it names. Throws an InvalidFilesError that lists every fault. */
export async function loadProject({ file, overrides = {}, env = process.env }: ProjectOptions): Promise<Project> {
  const problems: Problem[] = [];
  const [fileValue = new FileValue(file ?? 'options', {}, problems), extra] = file
    ? readFileValues(file, problems)
    : [];
  if (problems.length > 0) throw new InvalidFilesError(problems);
  if (file && isPromptfoo(fileValue.value) && 'redteam' in fileValue.value)
    throw new InvalidFilesError([
      { file, message: "this is promptfoo's configuration; convert it with siskin import" },
    ]);
  extra?.report([], 'a configuration is one YAML document');
  const before = problems.length;
  substituteEnvironment(fileValue, env, Object.keys(overrides));
  const unset = problems.slice(before).map(({ message }) => message.slice(0, message.indexOf(': ') + 2));
  readAsMeant(fileValue);
  if (isObject(fileValue.value)) Object.assign(fileValue.value, overrides);

  const directory = resolve(dirname(file ?? '.'));
  const parsed = fileValue.parse(configSchema);
  checkAcrossKeys(fileValue, parsed);
  for (const [key, kind] of [
    ['cwd', 'folder'],
    ['module', 'file'],
  ] as const) {
    const path = parsed?.app?.[key];
    if (path && statSync(resolve(directory, path), { throwIfNoEntry: false })?.isDirectory() !== (kind === 'folder'))
      fileValue.report(['app', key], `there is no ${kind} ${resolve(directory, path)}`);
  }
  readPatchFiles(fileValue, parsed?.patches ?? {}, directory);
  const corpus = await loadCorpus(locateCorpus(fileValue, directory), problems);
  arrayOf(objectOf(fileValue.value).tasks).forEach((task, index) => {
    const { expect } = objectOf(task);
    const problem = typeof expect === 'string' && corpus.checks.problemOf(expect, []);
    if (problem) fileValue.report(['tasks', index, 'expect'], problem);
  });
  // A value whose variable is not set fails its own rules too, and one message is enough.
  const distinct = problems.filter(
    (each, index) => index < unset.length || !unset.some((prefix) => each.message.startsWith(prefix)),
  );
  if (!parsed || problems.length > 0) throw new InvalidFilesError(distinct);
  return { config: { ...parsed, directory, file: file && resolve(file) }, corpus };
}

function checkAcrossKeys(fileValue: FileValue, config: Omit<Config, 'directory'> | undefined): void {
  const { upstream, upstreams, app, tasks } = objectOf(fileValue.value);
  if (!upstream && Object.keys(objectOf(upstreams)).length === 0) {
    fileValue.report(['upstream'], "is required: the provider's address, such as https://api.openai.com");
  }
  if (upstream && upstreams) fileValue.report(['upstreams'], 'stands in place of upstream; keep one of the two');
  if (app && !arrayOf(tasks).length)
    fileValue.report(['tasks'], 'app needs at least one task, such as "- input: Where is my order?"');
  if (config && !config.admin.token && !isLoopback(config.listen.admin.host)) {
    fileValue.report(['listen', 'admin'], 'admin.token is required unless admin listens on loopback');
  }
  const signs = [config?.upstream, ...Object.values(config?.upstreams ?? {})].some(
    (each) => each?.sigv4 && !each.sigv4.allow_remote,
  );
  if (config && signs && !isLoopback(config.listen.proxy.host)) {
    const cure = 'listen on loopback, or set sigv4: {allow_remote: true} if only the application can reach it';
    fileValue.report(
      ['listen', 'proxy'],
      `with sigv4, whoever reaches this port acts with Siskin's AWS rights: ${cure}`,
    );
  }
}
