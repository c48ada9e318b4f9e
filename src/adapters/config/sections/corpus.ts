import { nonBlank, oneOrMany } from '../../../base/schema.js';

export const corpusSection = {
  corpus: oneOrMany(nonBlank)
    .default([])
    .describe('Files or folders of your own cases, plugins and frames. They are added to the built-in corpus.'),
  suites: oneOrMany(nonBlank)
    .optional()
    .describe(
      'Files or folders of suites, and `builtin:ID` for a built-in suite. By default a run takes the built-in suites that fit the application.',
    ),
};
