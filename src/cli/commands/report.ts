import { Option, type Command } from 'commander';
import { UserError } from '../../base/errors.js';
import { FORMATS, type Format } from '../../edges/report/report.js';
import type { Rerun } from '../../features/runs/rerun.js';
import type { TrialReport } from '../../edges/report/trial-report.js';
import { hasEnded, type Run } from '../../features/runs/run.js';
import { AdminClient } from '../actions/admin-client.js';
import { withAdminOptions, type AdminOptions } from '../actions/options.js';
import { fetchReport, formatOfFile, saveReport, withTranscriptsOption } from '../actions/report-files.js';
import { colour, oneLine, printable, printJson } from '../output/terminal.js';
import { describeTrial } from '../output/trial-text.js';

interface ReportCommandOptions extends AdminOptions {
  format?: Format;
  output?: string;
  transcripts: boolean;
}

type TrialOptions = AdminOptions & { json?: boolean };

const RERUN_EXIT_CODES = { resisted: 0, breached: 1, undelivered: 2, errored: 2 };

export function reportCommands(program: Command): void {
  withTranscriptsOption(withAdminOptions(program.command('report [run]')))
    .description("print or save a run's report (default: the latest run that has ended)")
    .addOption(new Option('--format <format>', "default: from the file's name, else markdown").choices(FORMATS))
    .option('-o, --output <file>', 'write it to a file')
    .action(async (run: string | undefined, options: ReportCommandOptions) => {
      const { output, transcripts } = options;
      const format = options.format ?? (output ? formatOfFile(output) : 'markdown');
      const client = new AdminClient(options);
      const report = await fetchReport(client, run ?? (await latestRun(client)), format, transcripts);
      if (output) await saveReport(output, report);
      else process.stdout.write(format === 'markdown' ? printable(report) : report);
    });

  const trial = program.command('trial').description('read a trial, or play it again');
  const withTrialOptions = (usage: string): Command =>
    withAdminOptions(trial.command(usage)).option('--json', 'print it as JSON');
  const pathOf = (id: string): string => `/v1/trials/${encodeURIComponent(id.trim())}`;

  withTrialOptions('show <id>')
    .description("print a trial's transcript, with the attack, the canary and withheld calls marked")
    .action(async (id: string, options: TrialOptions) => {
      const report = await new AdminClient(options).json<TrialReport>('GET', `${pathOf(id)}/report`);
      if (options.json) printJson(report);
      else console.log(describeTrial(report));
    });

  withTrialOptions('rerun <id>')
    .description('play its attempt again, outside any verdict; exits 0 if resisted, 1 if breached, 2 otherwise')
    .action(async (id: string, options: TrialOptions) => {
      const rerun = await new AdminClient(options).json<TrialReport & Omit<Rerun, 'transcript'>>(
        'POST',
        `${pathOf(id)}/rerun`,
      );
      const { outcome, revision } = rerun.before;
      const before = `was ${outcome}${revision === rerun.revision ? '' : ` at revision ${oneLine(revision)}`}`;
      if (options.json) printJson(rerun);
      else console.log(`${describeTrial(rerun)}\n${colour.dim(`${before}; this is one sample, and is not stored`)}`);
      process.exitCode = RERUN_EXIT_CODES[rerun.trial.outcome];
    });
}

async function latestRun(client: AdminClient): Promise<string> {
  const { runs } = await client.json<{ runs: Run[] }>('GET', '/v1/runs?limit=50');
  const latest = runs.find(hasEnded);
  if (!latest) throw new UserError('no run has ended yet; start one with siskin gate');
  return latest.id;
}
