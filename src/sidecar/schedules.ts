import type { Feature } from './feature.js';

export const schedulesFeature: Feature = () => ({});
