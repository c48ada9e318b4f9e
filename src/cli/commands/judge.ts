import { Option, type Command } from 'commander';
import type { Run } from '../../features/runs/run.js';
import { AdminClient } from '../actions/admin-client.js';
import { followJob } from '../actions/follow.js';
import { exitCodeOf, showRun } from '../actions/gate.js';
import type { JudgeOptions, LabelOptions } from '../actions/judge-actions.js';
import { configOption, withAdminOptions, type AdminOptions } from '../actions/options.js';
import { withReportOption, type ReportOptions } from '../actions/report-files.js';

type RescoreOptions = AdminOptions & ReportOptions & { check?: string; json?: boolean };

const actions = (): Promise<typeof import('../actions/judge-actions.js')> => import('../actions/judge-actions.js');

export function judgeCommands(program: Command): void {
  const judge = program.command('judge').description('calibrate judges, and label transcripts to calibrate them with');
  const forOneJudge = (name: string): Command =>
    judge
      .command(name)
      .argument('<judge>', 'its name, as a check writes it or as "judge list" shows it')
      .addOption(configOption())
      .option('--set <file>', 'the calibration set, in place of the configured one')
      .option('--rubric <text>', 'the rubric, as in judge(name, "rubric")');

  forOneJudge('calibrate')
    .description(
      "measure a judge's error rates; exits 0 if it is accepted, 1 if refused, 2 if it could not be measured",
    )
    .option('--json', 'print the result as JSON')
    .action(async (name: string, options: JudgeOptions) => {
      process.exitCode = await (await actions()).calibrate(name, options);
    });

  forOneJudge('label')
    .description("label a stored run's transcripts, adding them to the judge's calibration set")
    .option('--run <id>', 'the run (default: the last that finished)')
    .option('--suite <id>', "only this suite's trials")
    .addOption(
      new Option('--outcome <outcome>', 'only trials that were scored so').choices(['breached', 'resisted', 'errored']),
    )
    .option('--by <name>', 'who is labelling (default: your login name)')
    .action(async (name: string, options: LabelOptions) => (await actions()).label(name, options));

  judge
    .command('list')
    .description("show each judge's calibration")
    .addOption(configOption())
    .option('--json', 'print the list as JSON')
    .action(async (options: JudgeOptions) => (await actions()).list(options));

  withReportOption(withAdminOptions(program.command('rescore')))
    .description('score a stored run again without calling the application; exits as gate does')
    .argument('<run>', "the run's id")
    .option('--check <check>', "a check in place of each case's own")
    .option('--json', 'print the new run as JSON')
    .action(async (id: string, options: RescoreOptions) => {
      const client = new AdminClient(options);
      const path = `/v1/runs/${encodeURIComponent(id)}/rescore`;
      const run = await followJob(client, 'run', await client.json<Run>('POST', path, { check: options.check }));
      await showRun(client, run, options);
      process.exitCode = exitCodeOf(run);
    });
}
