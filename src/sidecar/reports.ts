import { pageRoutes } from '../edges/admin/routes/page.js';
import { reportRoutes } from '../edges/admin/routes/reports.js';
import type { Feature } from './feature.js';

export const reportsFeature: Feature = (services) => ({
  routes: [reportRoutes(services, services.runs.runStore), pageRoutes(services)],
});
