import type { Feature } from './feature.js';

export const findingsFeature: Feature = () => ({});
