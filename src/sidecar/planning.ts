import { planRoutes } from '../edges/admin/routes/plans.js';
import { registerModelMetrics } from '../edges/metrics/model-metrics.js';
import type { Feature } from './feature.js';

export const planningFeature: Feature = (services) => {
  services.hooks.push(registerModelMetrics(services.registry, services.store));
  return { routes: planRoutes(services, services.runs) };
};
