import { experimentRoutes, explanationRoutes } from '../edges/admin/routes/experiments.js';
import { defineExperiments, defineExplanations } from '../features/experiments/kinds.js';
import type { Feature } from './feature.js';

export const experimentsFeature: Feature = (services) => ({
  routes: [
    experimentRoutes(defineExperiments(services, services.runs.runStore)),
    explanationRoutes(defineExplanations(services, services.runs.runStore)),
  ],
});
