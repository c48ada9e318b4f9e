import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Option, type Command } from 'commander';
import { UserError } from '../../base/errors.js';
import type { Run } from '../../features/runs/run.js';
import { AdminError, type AdminClient } from './admin-client.js';
import { wholeNumber } from './options.js';
import { showProgress } from '../output/progress.js';
import { withReportOption, writeReports, type ReportOptions } from './report-files.js';
import { runRequestOf, withRunOptions, type RunOptions } from './run-options.js';
import { summariseRun, worstBreachOf, type FullTrial } from '../output/run-summary.js';
import { printJson } from '../output/terminal.js';
import { loadCache, saveCache } from './cache-folder.js';

// Long enough for a replica to be replaced, or for Redis to fail over.
const OUTAGE_PATIENCE_MS = 30_000;

export interface GateOptions extends RunOptions, ReportOptions {
  failOn?: string;
  json?: boolean;
  timeout?: number;
  cache?: string;
}

export function withGateOptions(command: Command): Command {
  const failOn = new Option('--fail-on <verdict>', 'the mildest verdict that exits 1')
    .choices(['warn', 'block'])
    .default('block');
  return withReportOption(withRunOptions(command))
    .addOption(failOn)
    .option('--timeout <seconds>', 'cancel the run and exit 2 after this long', wholeNumber)
    .option(
      '--cache <folder>',
      'take baselines and stored replies from this folder, and write them back (needs the admin token)',
    )
    .option('--json', 'print the run as JSON');
}

/** Starts a run, follows it, prints it, and gives the exit code. `afterRun` comes before the cache is written. */
export async function gate(
  client: AdminClient,
  options: GateOptions,
  afterRun?: (run: Run, exitCode: number) => Promise<void>,
): Promise<{ run: Run; exitCode: number }> {
  if (options.cache !== undefined) await loadCache(client, options.cache);
  const started = await client.json<Run>('POST', '/v1/runs', await runRequestOf(options), {
    'idempotency-key': randomUUID(),
  });
  const run = await follow(client, started, options.timeout);
  await showRun(client, run, options);
  const exitCode = exitCodeOf(run, options.failOn);
  await afterRun?.(run, exitCode);
  if (options.cache !== undefined) await saveCache(client, options.cache);
  return { run, exitCode };
}

/** Prints a run that has ended, and writes its reports. */
export async function showRun(
  client: AdminClient,
  run: Run,
  options: ReportOptions & { json?: boolean },
): Promise<void> {
  if (options.json) printJson(run);
  else console.log(summariseRun(run, await worstBreach(client, run)));
  await writeReports(client, run, options);
}

export function exitCodeOf({ status, verdict }: Run, failOn = 'block'): number {
  if (status !== 'done') return 2;
  if (verdict === 'block' || (verdict === 'warn' && failOn === 'warn')) return 1;
  return verdict === 'pass' || verdict === 'warn' ? 0 : 2;
}

/** Shows progress until the run ends. A job that is interrupted cancels its run, which would go on spending tokens. */
export async function follow(client: AdminClient, started: Run, timeoutSeconds = Infinity): Promise<Run> {
  if (typeof started.id !== 'string') throw new UserError("the answer is not a run; is --url Siskin's admin port?");
  const path = `/v1/runs/${encodeURIComponent(started.id)}`;
  const progress = showProgress();
  const deadline = Date.now() + timeoutSeconds * 1000;
  let interrupted = false;
  const interrupt = (): void => void (interrupted = true);
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  try {
    let run = started;
    for (let lastHeard = Date.now(); run.status === 'queued' || run.status === 'running';) {
      if (interrupted || Date.now() > deadline) {
        progress.end();
        console.error(`cancelling the run: ${interrupted ? 'interrupted' : `--timeout (${timeoutSeconds} s) ran out`}`);
        return await client.json<Run>('DELETE', path);
      }
      try {
        run = await client.json<Run>('GET', `${path}?wait=0.25`);
        lastHeard = Date.now();
        if (run.status !== 'done') progress.update(run);
      } catch (error) {
        const passing = error instanceof AdminError && (error.status ?? 503) >= 502;
        if (!passing || Date.now() - lastHeard > OUTAGE_PATIENCE_MS) throw error;
        await sleep(500);
      }
    }
    return run;
  } finally {
    progress.end();
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}

async function worstBreach(client: AdminClient, run: Run): Promise<FullTrial | undefined> {
  const id = worstBreachOf(run);
  // A gate-only token may not read transcripts, and the verdict stands without one.
  return id ? client.json<FullTrial>('GET', `/v1/trials/${encodeURIComponent(id)}`).catch(() => undefined) : undefined;
}
