import type { Feature } from './feature.js';

export const deploymentFeature: Feature = () => ({});
