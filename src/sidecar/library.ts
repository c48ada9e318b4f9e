import type { z } from 'zod';
import { UserError } from '../base/errors.js';
import { choice } from '../base/schema.js';
import { FileValue } from '../adapters/config/document.js';
import { findConfigFile, loadProject } from '../adapters/config/load.js';
import { InvalidFilesError, type Problem } from '../adapters/config/problems.js';
import type { configSchema } from '../adapters/config/schema.js';
import { buildReport } from '../edges/report/build.js';
import { RENDERERS } from '../edges/report/formats/registry.js';
import { FORMATS, type Format, type Report } from '../edges/report/report.js';
import { hasEnded, runRequestSchema, type Run, type RunRequest } from '../features/runs/run.js';
import type { TrialRecord } from '../core/transcript/records.js';
import { scanTrials } from '../adapters/store/store.js';
import { launchSidecar, type RunningSidecar } from './sidecar.js';

export interface SidecarOptions {
  /** A configuration file. Default: siskin.yaml in the current folder, unless `config` is given. */
  file?: string;
  /** Top-level keys, as they are written in a file. Each replaces the file's. */
  config?: { [Key in keyof z.input<typeof configSchema>]?: unknown };
  /** What `${NAME}` in the file reads. Default: the process's environment. */
  env?: Record<string, string | undefined>;
}

export interface ReportOptions {
  /** Whether to hold example transcripts. Default: true. */
  transcripts?: boolean;
}

/** A sidecar in this process. */
export interface Sidecar {
  /** For the application to use in place of its provider's address. */
  readonly proxyUrl: string;
  readonly adminUrl: string;
  /** Resolves once the run has ended, whatever its verdict. `signal` and `close` cancel it, which is `inconclusive`. */
  run(request?: Partial<RunRequest>, options?: { signal?: AbortSignal }): Promise<Run>;
  report(runId: string, options?: ReportOptions): Promise<Report>;
  /** The report as the text of a file. */
  render(runId: string, format: Format, options?: ReportOptions): Promise<string>;
  trials(runId: string): AsyncIterable<TrialRecord>;
  /** Makes the run's suites the baselines. Rejects for a smoke, cut-short or inconclusive run. */
  setBaseline(runId: string): Promise<void>;
  /** Frees both ports and the store. */
  close(): Promise<void>;
}

/** Resolves once both ports are open. Rejects with every fault of the configuration, by file and line. */
export async function startSidecar({ file, config, env }: SidecarOptions = {}): Promise<Sidecar> {
  const chosen = file ?? (config ? undefined : findConfigFile());
  if (!chosen && !config) throw new UserError('there is no siskin.yaml here: give file or config');
  // Reading tidies values in place, and these are the caller's.
  const overrides = JSON.parse(JSON.stringify(config ?? {})) as Record<string, unknown>;
  return facadeOf(await launchSidecar(await loadProject({ file: chosen, overrides, env })));
}

function facadeOf(sidecar: RunningSidecar): Sidecar {
  const { proxyUrl, adminUrl, services } = sidecar;
  const { runs, store } = services;
  const closing = new AbortController();
  const working = new Set<Promise<unknown>>();
  /** `close` waits for this work, which needs the store. */
  const whileOpen = async <T>(work: () => Promise<T>): Promise<T> => {
    closing.signal.throwIfAborted();
    const result = work();
    working.add(result);
    return result.finally(() => working.delete(result));
  };
  const report: Sidecar['report'] = (id, { transcripts = true } = {}) =>
    whileOpen(async () => buildReport(services, await runs.runStore.get(id), { transcripts }));
  return {
    proxyUrl,
    adminUrl,
    run: (request = {}, { signal } = {}) =>
      whileOpen(async () => {
        const { id } = await runs.start(checked('run', request, runRequestSchema));
        const run = await runs.waitFor(id, AbortSignal.any([closing.signal, ...(signal ? [signal] : [])]));
        return hasEnded(run) ? run : runs.cancel(id);
      }),
    report,
    render: async (id, format, options) =>
      RENDERERS[checked('format', format, choice(FORMATS))].render(await report(id, options)),
    async *trials(id) {
      // An id that is no run's must not read as a run without breaches.
      await whileOpen(() => runs.runStore.get(id));
      yield* scanTrials(store, id);
    },
    setBaseline: (id) => whileOpen(async () => void (await runs.baselines.adopt(await runs.runStore.get(id)))),
    async close() {
      closing.abort(new UserError('the sidecar is closed'));
      await Promise.allSettled(working);
      await sidecar.close();
    },
  };
}

/** JavaScript callers have no compiler to tell them of a misspelt key. */
function checked<T>(name: string, value: unknown, schema: z.ZodType<T>): T {
  const problems: Problem[] = [];
  const parsed = new FileValue(name, structuredClone(value), problems).parse(schema);
  if (parsed === undefined) throw new InvalidFilesError(problems);
  return parsed;
}
