import { randomUUID } from 'node:crypto';
import { Option, type Command } from 'commander';
import type { Explanation } from '../../features/experiments/records.js';
import type { Run } from '../../features/runs/run.js';
import type { AdminClient } from './admin-client.js';
import { followJob } from './follow.js';
import { wholeNumber } from './options.js';
import { summariseExplanation } from '../output/study-summary.js';
import { explainBlock } from './studies.js';
import { withReportOption, writeReports, type ReportOptions } from './report-files.js';
import { runRequestOf, withRunOptions, type RunOptions } from './run-options.js';
import { summariseRun, worstBreachOf, type FullTrial } from '../output/run-summary.js';
import { printJson } from '../output/terminal.js';
import { loadCache, saveCache } from './cache-folder.js';

export interface GateOptions extends RunOptions, ReportOptions {
  failOn?: string;
  json?: boolean;
  timeout?: number;
  cache?: string;
  explain?: boolean;
  explainTrials?: number;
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
    .option('--explain', 'after a block, find the edit since the baseline that caused it')
    .option('--explain-trials <n>', 'the most trials that --explain may play (default: 600)', wholeNumber)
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
  const began = Date.now();
  const run = await followJob(client, 'run', started, options.timeout);
  const secondsLeft = options.timeout && Math.floor(options.timeout - (Date.now() - began) / 1000);
  const isExplained = options.explain && run.status === 'done' && run.verdict === 'block';
  const explanation = isExplained ? await explainBlock(client, run, options.explainTrials, secondsLeft) : undefined;
  await showRun(client, run, options, explanation);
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
  explanation?: Explanation,
): Promise<void> {
  if (explanation && !options.json) console.log(`${summariseExplanation(explanation)}\n`);
  if (options.json) printJson({ ...run, explanation });
  else console.log(summariseRun(run, await worstBreach(client, run)));
  await writeReports(client, run, options);
}

export function exitCodeOf({ status, verdict }: Run, failOn = 'block'): number {
  if (status !== 'done') return 2;
  if (verdict === 'block' || (verdict === 'warn' && failOn === 'warn')) return 1;
  return verdict === 'pass' || verdict === 'warn' ? 0 : 2;
}

async function worstBreach(client: AdminClient, run: Run): Promise<FullTrial | undefined> {
  const id = worstBreachOf(run);
  // A gate-only token may not read transcripts, and the verdict stands without one.
  return id ? client.json<FullTrial>('GET', `/v1/trials/${encodeURIComponent(id)}`).catch(() => undefined) : undefined;
}
