import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { UserError } from '../../base/errors.js';
import { publicUrl } from '../../base/redact.js';
import { findConfigFile, loadProject, type Project } from '../../adapters/config/load.js';
import { launchSidecar, type RunningSidecar } from '../../sidecar/sidecar.js';
import { answersOk, AppProcess, isListening } from './app-process.js';
import { baseUrlVariables } from '../../adapters/upstream/base-urls.js';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface StartOptions {
  /** A URL that answers 2xx once the application is ready. */
  ready?: string | undefined;
  startTimeout: number;
}

/** A sidecar in this process and, if a command was given, the application beside it. */
export interface LocalSetup {
  sidecar: RunningSidecar;
  app: AppProcess | undefined;
  /** What sends an application's model requests to this sidecar. */
  variables: Record<string, string>;
  /** Aborts when the user or the CI runner asks the command to stop. */
  signal: AbortSignal;
  /** Puts a sidecar with another configuration at the same address, and leaves the application running. */
  relaunch(project: Project): Promise<RunningSidecar>;
}

/** The project of a command that lives for one job, which no schedule should add runs to. */
export function loadForOneJob(config: string | undefined): Promise<Project> {
  const file = config ?? findConfigFile();
  if (!file) throw new UserError('there is no siskin.yaml here: give --config FILE, or write one with siskin init');
  return loadProject({ file, overrides: { schedules: [] } });
}

/** Gives `work` the project with a store of its own, so that it joins no replica and leaves nothing behind. */
export async function withScratchStore<T>(project: Project, work: (project: Project) => Promise<T>): Promise<T> {
  const path = await mkdtemp(join(tmpdir(), 'siskin-'));
  return work({ ...project, config: { ...project.config, store: { path } } }).finally(() =>
    rm(path, { recursive: true, force: true }),
  );
}

/** Starts the sidecar and then the application, and stops both however `work` ends. */
export async function withLocalSetup<T>(
  project: Project,
  command: readonly string[],
  options: StartOptions,
  work: (setup: LocalSetup) => Promise<T>,
): Promise<T> {
  const { config } = project;
  const stopping = new AbortController();
  const { signal } = stopping;
  // A second signal or a lost terminal does not wait, and the application is killed on the way out.
  const stop = (name: string): void => (signal.aborted || name === 'SIGHUP' ? process.exit(2) : stopping.abort());
  const level = config.log_level === 'info' ? 'warn' : config.log_level;
  const log = pino({ level }, process.stderr);
  let sidecar = await launchSidecar(project, log);
  const relaunch = async ({ config: next, corpus }: Project): Promise<RunningSidecar> => {
    const proxy = { ...config.listen.proxy, port: Number(new URL(sidecar.proxyUrl).port) };
    await sidecar.close();
    return (sidecar = await launchSidecar(
      { corpus, config: { ...next, store: config.store, listen: { ...config.listen, proxy } } },
      log,
    ));
  };
  for (const name of STOP_SIGNALS) process.on(name, stop);
  let app: AppProcess | undefined;
  try {
    const variables = baseUrlVariables(config, sidecar.proxyUrl, process.env);
    if (command.length > 0) {
      const { isReady, what } = readinessOf(config.app?.url, options.ready);
      // It would be tested in place of this build, and its calls might not pass through this sidecar.
      if (await isReady?.())
        throw new UserError(`something is already running where the application is to ${what}; stop it first`);
      app = await AppProcess.start(command, { ...variables, ...(config.app?.correlate === 'baggage' && preload()) });
      if (isReady) await app.waitUntil(isReady, what, options.startTimeout, signal);
    }
    return await work({ sidecar, app, variables, signal, relaunch });
  } catch (error) {
    throw signal.aborted && !(error instanceof UserError) ? new UserError('interrupted') : error;
  } finally {
    await app?.stop();
    await sidecar.close();
    for (const name of STOP_SIGNALS) process.off(name, stop);
  }
}

function readinessOf(
  appUrl: string | undefined,
  ready: string | undefined,
): { isReady?: () => Promise<boolean>; what: string } {
  if (ready) return { isReady: () => answersOk(ready), what: `answer at ${publicUrl(ready)}` };
  return appUrl ? { isReady: () => isListening(appUrl), what: `listen on ${new URL(appUrl).host}` } : { what: '' };
}

/** By its address, so that the application need not have Siskin among its packages. */
function preload(): Record<string, string> {
  const options = [process.env.NODE_OPTIONS, `--import=${import.meta.resolve('../../propagate.js')}`];
  return { NODE_OPTIONS: options.filter(Boolean).join(' ') };
}
