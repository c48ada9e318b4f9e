import { flaggerRoutes } from '../edges/admin/routes/flagger.js';
import { registerBuildInfo } from '../edges/metrics/build-info.js';
import { registerRunMetrics } from '../edges/metrics/run-metrics.js';
import { registerSuiteMetrics } from '../edges/metrics/suite-metrics.js';
import { registerTrialMetrics } from '../edges/metrics/trial-metrics.js';
import type { Feature } from './feature.js';

/** What the cluster around Siskin reads: Prometheus its metrics, and Flagger its verdicts. */
export const deploymentFeature: Feature = ({ config, corpus, store, runs, registry, hooks }) => {
  const configured = corpus.suites.map(({ id }) => id);
  registerBuildInfo(registry, config.revision);
  registerSuiteMetrics(registry, runs.latest, new Set([...configured, ...corpus.builtInSuites.map(({ id }) => id)]));
  hooks.push(registerTrialMetrics(registry, configured), registerRunMetrics(registry, runs));
  return { routes: flaggerRoutes(config, runs, store) };
};
