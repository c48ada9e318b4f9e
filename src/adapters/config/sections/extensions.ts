import { nonBlank, oneOrMany } from '../../../base/schema.js';
import { modelEndpoint } from './model-endpoint.js';

export const DEFAULT_FROZEN_FILE = 'siskin.frozen.json';

export const extensionsSection = {
  /** Modules that export `checks`, `strategies` or both. */
  extensions: oneOrMany(nonBlank).default([]),
  /** The model that `siskin freeze` asks. Nothing else does. */
  rewriter: modelEndpoint.optional(),
  /** The file of paraphrases and translations. */
  frozen: nonBlank.default(DEFAULT_FROZEN_FILE),
};
