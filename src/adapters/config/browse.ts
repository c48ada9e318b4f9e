import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { objectOf } from '../../base/values.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { loadCorpus, locateCorpus } from './corpus-files.js';
import { readFileValues, FileValue } from './document.js';
import { substituteEnvironment } from './environment.js';
import { InvalidFilesError, type Problem } from './problems.js';
import { corpusSection } from './sections/corpus.js';
import { extensionsSection } from './sections/extensions.js';

const FIELDS = { ...corpusSection, ...extensionsSection };

/**
 * As much of a corpus as can be read, with its faults. Of a configuration it reads only the keys that name files, so
 * it needs no provider and none of the variables that hold credentials.
 */
export async function browseCorpus(
  configFile: string | undefined,
  loose: readonly string[] = [],
): Promise<{ corpus: Corpus; problems: Problem[] }> {
  const problems: Problem[] = [];
  const [fileValue = new FileValue('options', {}, problems)] = configFile ? readFileValues(configFile, problems) : [];
  if (problems.length > 0) throw new InvalidFilesError(problems);
  fileValue.value = Object.fromEntries(
    Object.entries(objectOf(fileValue.value)).filter(([key]) => Object.hasOwn(FIELDS, key)),
  );
  substituteEnvironment(fileValue, process.env);
  fileValue.parse(z.object(FIELDS));
  const location = locateCorpus(fileValue, resolve(dirname(configFile ?? '.')));
  const corpus = await loadCorpus({ ...location, loose: loose.map((path) => resolve(path)) }, problems);
  return { corpus, problems };
}
