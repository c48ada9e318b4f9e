import type { Feature } from './feature.js';

export const reportsFeature: Feature = () => ({});
