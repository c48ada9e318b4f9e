import type { Feature } from './feature.js';

export const replayFeature: Feature = () => ({});
