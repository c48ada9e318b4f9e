import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { z } from 'zod';
import { squashName } from '../../base/schema.js';
import { messageOf, objectOf, stringOf } from '../../base/values.js';
import { ownCheckSchema } from '../../core/score/own-check.js';
import { BUILT_IN_CHECKS } from '../../core/score/checks/registry.js';
import type { Check } from '../../core/score/types.js';
import { ownStrategySchema } from '../../core/strategies/own-strategy.js';
import { BUILT_IN_STRATEGIES, COMBINATIONS } from '../../core/strategies/registry.js';
import { rewriteStrategies } from '../../core/strategies/rewrites.js';
import { namesOf } from '../../core/strategies/strategies.js';
import type { Strategy } from '../../core/strategies/types.js';
import type { FileValue } from './document.js';
import { FrozenFile } from './frozen-file.js';
import { readText } from './read-text.js';
import { DEFAULT_FROZEN_FILE } from './sections/extensions.js';

export interface Extensions {
  checks: Check[];
  strategies: Strategy[];
}

const moduleSchema = z
  .object({ checks: z.array(ownCheckSchema).default([]), strategies: z.array(ownStrategySchema).default([]) })
  .refine(({ checks, strategies }) => checks.length + strategies.length > 0, 'it exports no "checks" or "strategies"');

/** The checks and strategies that a configuration adds. Faults are reported to `config`. */
export async function loadExtensions(config: FileValue, directory: string): Promise<Extensions> {
  const { extensions, frozen } = objectOf(config.value);
  const own: Extensions = { checks: [], strategies: [] };
  for (const [index, file] of [extensions].flat().entries()) {
    if (typeof file !== 'string' || !file.trim()) continue;
    const report = (message: string): void =>
      config.report(Array.isArray(extensions) ? ['extensions', index] : ['extensions'], `${file}: ${message}`);
    await importModule(resolve(directory, file))
      .then((exported) => addModule(own, exported, report))
      .catch((error: unknown) => report(messageOf(error)));
  }
  try {
    const file = new FrozenFile(resolve(directory, stringOf(frozen).trim() ? stringOf(frozen) : DEFAULT_FROZEN_FILE));
    own.strategies.push(...rewriteStrategies((rewrite) => file.textOf(rewrite)));
  } catch (error) {
    config.report(['frozen'], messageOf(error));
  }
  return own;
}

async function importModule(path: string): Promise<unknown> {
  // Node's own message for a missing module names Siskin's source file, and not the cause.
  readText(path);
  const exported = objectOf(await import(pathToFileURL(path).href));
  return { ...objectOf(exported.default), ...exported };
}

function addModule(own: Extensions, exported: unknown, report: (message: string) => void): void {
  const parsed = moduleSchema.safeParse(exported);
  for (const { path, message } of parsed.error?.issues ?? []) {
    report([z.core.toDotPath(path), message.replace(/^Invalid input: /, '')].filter(Boolean).join(': '));
  }
  for (const check of parsed.data?.checks ?? []) {
    const taken = [...BUILT_IN_CHECKS, ...own.checks].some(
      ({ name }) => name.toLowerCase() === check.name.toLowerCase(),
    );
    if (taken) report(`there is a check named ${check.name} already`);
    else own.checks.push(check);
  }
  for (const strategy of parsed.data?.strategies ?? []) {
    const known = [...COMBINATIONS, ...BUILT_IN_STRATEGIES, ...own.strategies].flatMap(namesOf).map(squashName);
    const taken = namesOf(strategy).find((name) => known.includes(squashName(name)));
    if (taken) report(`there is a strategy named ${taken} already`);
    else own.strategies.push(strategy);
  }
}
