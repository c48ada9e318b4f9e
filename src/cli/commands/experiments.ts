import { InvalidArgumentError, type Command } from 'commander';
import { UserError } from '../../base/errors.js';
import type { Study } from '../../features/experiments/records.js';
import type { Run } from '../../features/runs/run.js';
import { AdminClient } from '../actions/admin-client.js';
import { amount, list, wholeNumber, withAdminOptions, type AdminOptions } from '../actions/options.js';
import { formatOfFile, reportFile, saveReport } from '../actions/report-files.js';
import { explainRun, tryPatches } from '../actions/studies.js';
import { summariseExperiment, summariseExplanation } from '../output/study-summary.js';
import { printJson } from '../output/terminal.js';

interface StudyOptions extends AdminOptions {
  maxTrials?: number;
  maxTokens?: number;
  maxCost?: number;
  reuse?: boolean;
  timeout?: number;
  json?: boolean;
}

interface TryOptions extends StudyOptions {
  model?: string[];
  run?: string;
  suite?: string[];
  source?: 'app' | 'replay';
  samples?: number;
  maxAttempts?: number;
  controls?: number;
  seed?: number;
  report?: string[];
}

const withStudyOptions = (command: Command, trials: number): Command =>
  withAdminOptions(command)
    .option('--max-trials <n>', `the most trials that it may play (default: ${trials})`, wholeNumber)
    .option('--max-tokens <n>', 'the most tokens that it may spend', wholeNumber)
    .option('--max-cost <dollars>', 'the most that it may spend', amount)
    .option('--reuse', 'answer the unchanged arm from replies that have been paid for')
    .option('--no-reuse', 'ask the provider, whatever the run did')
    .option('--timeout <seconds>', 'cancel it and exit 2 after this long', wholeNumber)
    .option('--json', 'print it as JSON');

const limitsOf = ({ maxTrials, maxTokens, maxCost, reuse }: StudyOptions): object => ({
  max_trials: maxTrials,
  max_tokens: maxTokens,
  max_cost: maxCost,
  reuse,
});

function experimentReportFile(file: string, earlier?: string[]): string[] {
  if (!/\.(html?|md|markdown|json)$/i.test(file) || formatOfFile(file) === 'sarif')
    throw new InvalidArgumentError("An experiment's report must end in .html, .md or .json.");
  return reportFile(file, earlier);
}

function show<T extends Study>(study: T, summarise: (study: T) => string, { json }: StudyOptions): void {
  if (json) printJson(study);
  if (study.status !== 'done') throw new UserError(study.reason ?? `it is ${study.status}`);
  if (!json) console.log(summarise(study));
}

export function experimentCommands(program: Command): void {
  withStudyOptions(program.command('explain [run]'), 600)
    .description("find the edit since the baseline that opened a run's breaches (default: the latest run that is done)")
    .action(async (id: string | undefined, options: StudyOptions) => {
      const client = new AdminClient(options);
      const run = id?.trim() ?? (await latestRun(client));
      show(await explainRun(client, { run, ...limitsOf(options) }, options.timeout), summariseExplanation, options);
    });

  withStudyOptions(program.command('try [patches...]'), 4000)
    .description(
      "play the same trials with and without each patch; with none, the built-in ones on the last run's breaches",
    )
    .option('--model <names>', 'add an arm that asks for this model (repeat it, or use commas)', list)
    .option('--run <id>', 'play the attempts that breached in this run, in place of whole suites')
    .option('--suite <ids>', 'play only these suites (repeat it, or use commas)', list)
    .option('--source <source>', 'app or replay')
    .option('--samples <n>', 'trials of each attempt in each arm', wholeNumber)
    .option('--max-attempts <n>', 'a seeded sample of this many attempts', wholeNumber)
    .option('--controls <n>', 'how often each arm plays each task with no attack (default: 4)', wholeNumber)
    .option('--seed <n>', 'the seed for canaries and sampling', wholeNumber)
    .option('--report <file>', 'write a report: .html, .md or .json (repeat it for several)', experimentReportFile)
    .action(async (patches: string[], options: TryOptions) => {
      const { model: models, run, suite: suites, source, samples, maxAttempts, controls, seed } = options;
      const client = new AdminClient(options);
      const request = { patches, models, run, suites, source, samples, max_attempts: maxAttempts, controls, seed };
      const experiment = await tryPatches(client, { ...request, ...limitsOf(options) }, options.timeout);
      show(experiment, summariseExperiment, options);
      const path = `/v1/experiments/${encodeURIComponent(experiment.id)}/report`;
      for (const file of options.report ?? [])
        await saveReport(file, await client.text('GET', `${path}?format=${formatOfFile(file)}`));
    });
}

async function latestRun(client: AdminClient): Promise<string> {
  const { runs } = await client.json<{ runs: Run[] }>('GET', '/v1/runs?limit=50');
  const latest = runs.find(({ status, rescored_from: from }) => status === 'done' && !from);
  if (!latest) throw new UserError('no run has ended yet; start one with siskin gate');
  return latest.id;
}
