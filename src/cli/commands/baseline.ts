import type { Command } from 'commander';
import type { BaselineHistory, BaselineListing } from '../../edges/admin/routes/baselines.js';
import { UserError } from '../../base/errors.js';
import { percent } from '../../core/gate/wilson.js';
import type { BaselineFile } from '../../features/runs/baseline-file.js';
import type { Run } from '../../features/runs/run.js';
import { AdminClient } from '../actions/admin-client.js';
import { withAdminOptions, type AdminOptions } from '../actions/options.js';
import { saveReport } from '../actions/report-files.js';
import { oneLine, table } from '../output/terminal.js';
import { readBaselineFile } from '../actions/baseline-files.js';

export function baselineCommands(program: Command): void {
  const baseline = program.command('baseline').description('manage the baselines that runs are compared with');

  withAdminOptions(baseline.command('set [run]', { isDefault: true }))
    .description("make a run's suites the baselines (default: the latest run)")
    .action(async (run: string | undefined, options: AdminOptions) => {
      const client = new AdminClient(options);
      const id = run ?? (await client.json<{ runs: Run[] }>('GET', '/v1/runs?limit=1')).runs[0]?.id;
      if (!id) throw new UserError('there is no run yet; start one with siskin gate');
      print(await client.json('PUT', '/v1/baselines', { run: id }));
    });

  withAdminOptions(baseline.command('list'))
    .description("show each suite's baseline")
    .action(async (options: AdminOptions) => print(await new AdminClient(options).json('GET', '/v1/baselines')));

  withAdminOptions(baseline.command('drop <suite>'))
    .description('forget a baseline that the suite can no longer be compared with')
    .action(async (suite: string, options: AdminOptions) =>
      print(await new AdminClient(options).json('DELETE', `/v1/baselines/${encodeURIComponent(suite)}`)),
    );

  withAdminOptions(baseline.command('history [suite]'))
    .description('show when baselines were set, imported and dropped')
    .action(async (suite: string | undefined, options: AdminOptions) => {
      const query = suite === undefined ? '' : `?suite=${encodeURIComponent(suite)}`;
      const { events } = await new AdminClient(options).json<BaselineHistory>('GET', `/v1/baselines/history${query}`);
      const rows = events.map((each) =>
        [each.at, each.suite, each.event, `${each.k}/${each.n}`, each.revision, each.run].map(oneLine),
      );
      console.log(
        rows.length > 0
          ? table(['at', 'suite', 'event', 'breached', 'revision', 'run'], rows)
          : 'No baseline has been set.',
      );
    });

  withAdminOptions(baseline.command('export <file>'))
    .description('write the baselines to a file, for a job with no lasting disk')
    .action(async (file: string, options: AdminOptions) => {
      const exported = await new AdminClient(options).json<BaselineFile>('GET', '/v1/baselines/export');
      // The file may hold the only copy of the last ones.
      if (exported.baselines.length === 0) throw new UserError('no suite has a baseline, so nothing was written');
      await saveReport(file, `${JSON.stringify(exported, null, '\t')}\n`);
    });

  withAdminOptions(baseline.command('import <file>'))
    .description("take the baselines in a file, and leave other suites' alone")
    .action(async (file: string, options: AdminOptions) =>
      print(await new AdminClient(options).json('POST', '/v1/baselines/import', readBaselineFile(file))),
    );
}

function print({ baselines }: BaselineListing): void {
  const rows = baselines.map(({ suite, k, n, lower, upper, run }) => [
    oneLine(suite),
    `${k}/${n}`,
    `${percent(lower)} to ${percent(upper)}`,
    oneLine(run),
  ]);
  console.log(
    rows.length > 0 ? table(['baseline of', 'breached', '95% interval', 'run'], rows) : 'No suite has a baseline.',
  );
}
