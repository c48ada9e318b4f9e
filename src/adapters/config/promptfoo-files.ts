import { arrayOf, objectOf } from '../../base/values.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { suiteOfPromptfoo } from '../../core/corpus/promptfoo.js';
import { suiteSchema } from '../../core/corpus/suite.js';
import type { FileValue } from './document.js';
import type { WrittenSuite } from './hpd-files.js';

/** Reads a promptfoo configuration's red team as a suite, unless that would test less than its author believes. */
export function readPromptfooSuite(
  fileValue: FileValue,
  known: Pick<Corpus, 'plugins' | 'strategies'>,
  warn: (path: (string | number)[], message: string) => void,
): WrittenSuite | undefined {
  const { suite, notes } = suiteOfPromptfoo(objectOf(fileValue.value), known);
  const lost = notes.filter(({ kind, what }) => kind === 'left_out' && /^(plugin|strategy) \S+$/.test(what));
  if (lost.length > 0 || arrayOf(objectOf(suite.select).plugin).length === 0) {
    const names = lost.map(({ what }) => what).join(', ') || 'an empty list of plugins';
    fileValue.report(['redteam'], `Siskin has nothing for ${names}; siskin import carries over the rest`);
    return undefined;
  }
  for (const { what, why } of notes) warn(['redteam'], `${what}: ${why}`);
  return { record: suiteSchema.parse({ id: 'promptfoo', ...suite }), locate: () => ['redteam'] };
}
