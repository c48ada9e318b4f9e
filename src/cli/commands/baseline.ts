import type { Command } from 'commander';
import type { BaselineListing } from '../../admin/routes/baselines.js';
import { UserError } from '../../base/errors.js';
import { percent } from '../../gate/wilson.js';
import type { Run } from '../../run/run.js';
import { AdminClient } from '../admin-client.js';
import { withAdminOptions, type AdminOptions } from '../options.js';
import { oneLine, table } from '../terminal.js';

export function baselineCommands(program: Command): void {
  const baseline = program
    .command('baseline')
    .description('set, list or drop the baselines that runs are compared with');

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
