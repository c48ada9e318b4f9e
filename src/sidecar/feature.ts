import type { Registry } from 'prom-client';
import type { Dispatcher } from 'undici';
import type { Routes } from '../edges/admin/api.js';
import type { RunContext } from '../features/runs/context.js';
import type { Runs } from '../features/runs/runs.js';
import type { JudgePanel } from '../engine/trial/outcome.js';
import type { Upstreams } from '../adapters/upstream/upstreams.js';
import type { Prices } from '../adapters/prices/prices.js';

/** The assembled core. A feature adds its own sources and run hooks to it. */
export interface Services extends RunContext {
  runs: Runs;
  judges: JudgePanel;
  prices: Prices;
  upstreams: Upstreams;
  agent: Dispatcher;
  registry: Registry;
}

export interface Wiring {
  routes?: Routes | Routes[];
  /** Once both ports are open. */
  start?(): Promise<void>;
  /** Before the queue and the store close. */
  stop?(): Promise<void>;
}

export type Feature = (services: Services) => Wiring;
