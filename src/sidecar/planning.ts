import type { Feature } from './feature.js';

export const planningFeature: Feature = () => ({});
