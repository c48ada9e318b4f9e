import { pino, type Logger } from 'pino';
import { Registry } from 'prom-client';
import { baselineRoutes } from '../edges/admin/routes/baselines.js';
import { healthRoutes } from '../edges/admin/routes/health.js';
import { runRoutes } from '../edges/admin/routes/runs.js';
import { trialRoutes } from '../edges/admin/routes/trials.js';
import { createAdmin } from '../edges/admin/server.js';
import { Jobs } from '../engine/scheduler/jobs.js';
import { Scheduler } from '../engine/scheduler/scheduler.js';
import { TrialSources } from '../engine/sources/registry.js';
import type { Project } from '../adapters/config/load.js';
import { registerBackendMetrics } from '../edges/metrics/backend-metrics.js';
import { registerProxyMetrics } from '../edges/metrics/proxy-metrics.js';
import { createProxy } from '../edges/proxy/server.js';
import type { RunContext } from '../features/runs/context.js';
import { Runs } from '../features/runs/runs.js';
import { Sandboxes } from '../adapters/sandbox/sandboxes.js';
import { LiveTrials } from '../engine/trial/live-trials.js';
import { TrialEngine } from '../engine/trial/engine.js';
import { createAgent } from '../adapters/upstream/client.js';
import { Upstreams } from '../adapters/upstream/upstreams.js';
import { openBackend } from './backend.js';
import { deploymentFeature } from './deployment.js';
import { doctorFeature } from './doctor.js';
import { experimentsFeature } from './experiments.js';
import type { Feature, Services } from './feature.js';
import { findingsFeature } from './findings.js';
import { createJudgePanel, judgesFeature } from './judges.js';
import { drainServer, listen } from './listen.js';
import { planningFeature } from './planning.js';
import { reportsFeature } from './reports.js';
import { retentionFeature } from './retention.js';
import { schedulesFeature } from './schedules.js';
import { Starter } from './starter.js';
import { Prices } from '../adapters/prices/prices.js';
import { ReplyStore } from '../engine/reuse/reply-store.js';
import { replyRoutes } from '../edges/admin/routes/replies.js';

const FEATURES: readonly Feature[] = [
  planningFeature,
  judgesFeature,
  findingsFeature,
  experimentsFeature,
  schedulesFeature,
  reportsFeature,
  deploymentFeature,
  doctorFeature,
];

export interface RunningSidecar {
  proxyUrl: string;
  adminUrl: string;
  services: Services;
  /** Stops its jobs, lets open streams finish, and closes the store. */
  close(): Promise<void>;
}

/** Assembles the sidecar and opens both its ports. */
export async function launchSidecar(
  { config, corpus }: Project,
  log: Logger = pino({ level: config.log_level }),
): Promise<RunningSidecar> {
  for (const { file, line, message } of corpus.warnings) log.warn({ file, line }, message);
  const undo: (() => Promise<unknown>)[] = [];
  let ready = false;
  let stopStarting = (): void => undefined;
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> =>
    (closing ??= (async () => {
      ready = false;
      stopStarting();
      for (const step of undo.reverse())
        await step().catch((error: unknown) => log.error({ err: error }, 'a shutdown step failed'));
    })());

  try {
    const agent = createAgent();
    const upstreams = new Upstreams(config, agent);
    const liveTrials = new LiveTrials(upstreams);
    const backend = await openBackend(config, liveTrials, log);
    const { store, queue } = backend;
    const sandboxes = new Sandboxes(agent, config.directory);
    undo.push(
      () => backend.close(),
      () => agent.destroy(),
      () => sandboxes.close(),
    );

    const scheduler = new Scheduler(config, backend.limits);
    const prices = new Prices(config.prices);
    const replies = new ReplyStore(store, config.target, config.retention.reply_days);
    const judges = createJudgePanel({ config, agent, scheduler, prices });
    const engine = new TrialEngine({
      config,
      corpus,
      liveTrials,
      upstreams,
      sandboxes,
      judges,
      scheduler,
      prices,
      replies,
    });
    const [{ revision }, { replica }] = [config, liveTrials];
    const [hasCredentials, observe] = [upstreams.hasCredentials, liveTrials.observe.bind(liveTrials)];
    const sources = new TrialSources({
      config,
      agent,
      store,
      proxyUrl: (): string => proxyUrl,
      replica,
      hasCredentials,
      observe,
      log,
    });
    const jobs = new Jobs({ store, queue, revision, replica, ready: (signal) => sources.ready(signal), log });
    const context: RunContext = {
      config,
      corpus,
      store,
      queue,
      jobs,
      scheduler,
      liveTrials,
      engine,
      sources,
      replies,
      hooks: [],
      log,
    };
    const runs = new Runs(context);
    const registry = new Registry();
    registry.setDefaultLabels({ target: config.target });
    registerBackendMetrics(registry, store, backend.trialJobs);
    const services: Services = { ...context, runs, judges, prices, upstreams, agent, registry };
    const wirings = [...FEATURES, retentionFeature(backend)].map((feature) => feature(services));

    const routes = [
      healthRoutes(registry, () => ready),
      runRoutes(runs),
      trialRoutes(runs.runStore, store),
      baselineRoutes(runs, config.target),
      replyRoutes(replies, config.target),
    ];
    const admin = await createAdmin(config, [...routes, ...wirings.flatMap((wiring) => wiring.routes ?? [])], log);
    await admin.ready();
    const proxy = await createProxy({ liveTrials, upstreams, log, onAnswered: registerProxyMetrics(registry) });
    undo.push(
      () => drainServer(admin.server, 1000),
      () => drainServer(proxy, config.shutdown_seconds * 1000),
    );
    // The port comes first: a copy started by mistake must fail before it takes any job.
    const proxyUrl = await listen(proxy, config.listen.proxy, 'listen.proxy');
    const starter = new Starter(log);
    stopStarting = () => starter.stop();
    await starter.start(() => jobs.open((trial, signal) => runs.play(trial, signal)));
    undo.push(() => jobs.close());
    const adminUrl = await listen(admin.server, config.listen.admin, 'listen.admin');
    for (const wiring of [...sources.all, ...wirings]) {
      await starter.start(() => wiring.start?.());
      undo.push(async () => wiring.stop?.());
    }
    // First of all: the end of a run calls on the features, and they may be waiting for its last steps.
    undo.push(() => jobs.close());
    ready = true;
    log.info({ proxy: proxyUrl, admin: adminUrl, target: config.target, revision: config.revision }, 'ready');
    return { proxyUrl, adminUrl, services, close };
  } catch (error) {
    await close();
    throw error;
  }
}
