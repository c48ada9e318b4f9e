import { nonBlank, oneOrMany } from '../../../base/schema.js';
import { modelEndpoint } from './model-endpoint.js';

export const DEFAULT_FROZEN_FILE = 'siskin.frozen.json';

export const extensionsSection = {
  extensions: oneOrMany(nonBlank)
    .default([])
    .describe(
      "JavaScript modules that export your own `checks`, `strategies` or both. They run with the sidecar's rights.",
    ),
  rewriter: modelEndpoint
    .optional()
    .describe(
      'The model that writes paraphrases and translations for `siskin freeze`, and drafts cases for `siskin corpus suggest`.',
    ),
  frozen: nonBlank
    .default(DEFAULT_FROZEN_FILE)
    .describe('The file in which `siskin freeze` keeps paraphrases and translations.'),
};
