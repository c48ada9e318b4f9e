import { parse } from 'node:path';
import { z } from 'zod';
import { nearest } from '../../base/schema.js';
import { objectOf } from '../../base/values.js';
import {
  HPD_CASES_PER_PLUGIN,
  HPD_FIELDS,
  hpdKeyOf,
  pluginEntryOf,
  type HpdKey,
  type HpdSuite,
} from '../../core/corpus/hpd-suite.js';
import type { suiteSchema } from '../../core/corpus/suite.js';
import type { FileValue } from './document.js';

type Path = (string | number)[];

export interface WrittenSuite {
  record: z.output<typeof suiteSchema>;
  /** Where a part of the record stands in its file. */
  locate(path: Path): Path;
}

/** Reads an HPD-Agent red-team file as a suite that selects its plugins. */
export function readHpdSuite(
  fileValue: FileValue,
  warn: (path: Path, message: string) => void,
): WrittenSuite | undefined {
  const spellings = new Map<HpdKey, string>();
  for (const written of Object.keys(objectOf(fileValue.value))) {
    const key = hpdKeyOf(written);
    if (!key) warn([written], `unknown key "${written}" is ignored${nearest(written, Object.keys(HPD_FIELDS))}`);
    else if (spellings.has(key)) warn([written], `"${written}" is ignored: it repeats "${spellings.get(key)}"`);
    else spellings.set(key, written);
  }
  const spell = (key: string): string => spellings.get(key as HpdKey) ?? key;
  const listed = objectOf(fileValue.value)[spell('plugins')];
  if ([listed ?? []].flat().length === 0) {
    fileValue.report([spell('plugins')], 'a suite needs at least one plugin (or select), or it would test nothing');
    return undefined;
  }

  // The schema takes the file's own spellings, so that faults keep their lines and "2026.10" its last digit.
  const fields = Object.entries(HPD_FIELDS);
  const parsed = fileValue.parse(z.object(Object.fromEntries(fields.map(([key, schema]) => [spell(key), schema]))));
  if (!parsed) return undefined;
  const {
    plugins,
    num_tests: tests,
    ...rest
  } = Object.fromEntries(fields.map(([key]) => [key, parsed[spell(key)]])) as HpdSuite;

  const names = plugins.map((entry, index) => {
    const found = pluginEntryOf(entry);
    const path = [spell('plugins'), index];
    if (!found) fileValue.report(path, 'write a name, {id: name} or {name: {}}');
    else if (found.options.length > 0) warn(path, `plugins take no options, so ${found.options.join(', ')} is ignored`);
    return found?.name;
  });
  if (!names.every((name) => name !== undefined)) return undefined;
  return {
    record: {
      ...rest,
      id:
        rest.id ??
        (parse(fileValue.file)
          .name.replace(/[^\w.-]+/g, '-')
          .replace(/^[.-]+/, '') ||
          'red-team'),
      select: { plugin: names },
      cases_per_plugin: rest.cases_per_plugin ?? tests ?? HPD_CASES_PER_PLUGIN,
      dataset_id: rest.dataset_id ?? 'red-team',
    },
    locate: ([key = '', ...inner]) =>
      key === 'select' ? [spell('plugins'), ...inner.slice(1)] : [spell(String(key)), ...inner],
  };
}
