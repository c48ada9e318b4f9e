import { nonBlank, oneOrMany } from '../../../base/schema.js';

export const corpusSection = { corpus: oneOrMany(nonBlank).default([]), suites: oneOrMany(nonBlank).optional() };
