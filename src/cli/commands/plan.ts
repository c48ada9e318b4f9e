import type { Command } from 'commander';
import { counted } from '../../base/values.js';
import { percent, type Counts } from '../../core/gate/wilson.js';
import type { Comparison } from '../../features/runs/comparison.js';
import type { Forecast } from '../../features/runs/forecast.js';
import { AdminClient } from '../actions/admin-client.js';
import { withAdminOptions, type AdminOptions } from '../actions/options.js';
import { runRequestOf, withRunOptions, type RunOptions } from '../actions/run-options.js';
import { describeChanges, describeWire } from '../output/run-summary.js';
import { oneLine, paintVerdict, printable, printJson, table } from '../output/terminal.js';
import { dollars } from '../../core/transcript/spend.js';
import { describeTime } from '../../edges/report/spend-wording.js';

type Options = AdminOptions & { json?: boolean };

export function planCommands(program: Command): void {
  withRunOptions(withAdminOptions(program.command('plan')))
    .description('show what a run would do and cost, without sending an attack; exits 2 if it could not conclude')
    .option('--json', 'print the plan as JSON')
    .action(async (options: Options & RunOptions) => {
      const plan = await new AdminClient(options).json<Forecast>('POST', '/v1/plans', await runRequestOf(options));
      if (options.json) printJson(plan);
      else console.log(describePlan(plan));
      if (plan.inconclusive) process.exitCode = 2;
    });

  withAdminOptions(program.command('compare <from> <to>'))
    .description('attribute the difference between two runs to the corpus, the target or a scorer')
    .option('--json', 'print the comparison as JSON')
    .action(async (from: string, to: string, options: Options) => {
      const query = new URLSearchParams({ from, to }).toString();
      const comparison = await new AdminClient(options).json<Comparison>('GET', `/v1/comparisons?${query}`);
      if (options.json) printJson(comparison);
      else console.log(describeComparison(comparison));
    });
}

const paragraphs = (...parts: (string | false | null)[]): string => parts.filter(Boolean).join('\n\n');

function describePlan(plan: Forecast): string {
  const isPriced = Boolean(plan.estimated_cost);
  const rows = plan.suites.map((suite) => [
    oneLine(suite.id),
    ...[suite.attempts, suite.samples, suite.trials, suite.estimated_tokens].map(String),
    ...(isPriced ? [dollars(suite.estimated_cost ?? 0)] : []),
    percent(suite.rules_out),
    suite.zero_tolerance ? 'zero' : percent(suite.budget),
    suite.baseline ? 'yes' : 'none',
  ]);
  const remarks = [
    ...plan.suites.flatMap(({ id, notes }) => notes.map((note) => `${id}: ${note}`)),
    ...plan.skipped.map(({ suite, reason }) => `${suite}: skipped: ${reason}`),
    ...plan.problems.filter((problem) => problem !== plan.inconclusive),
  ];
  const limits = [
    plan.token_budget && `token budget ${plan.token_budget}`,
    plan.max_cost && `max_cost ${dollars(plan.max_cost)}`,
  ];
  const budget = limits.filter(Boolean).join(', ') || 'no token budget';
  const shared = plan.trials - plan.distinct_trials;
  const outlook = [
    isPriced && `It costs about ${dollars(plan.estimated_cost ?? 0)} with nothing reused.`,
    plan.estimated_seconds > 0 && `It takes about ${describeTime(plan.estimated_seconds)}.`,
    shared > 0 && `${counted(shared, 'trial is', 'trials are')} shared with another suite, and played once.`,
  ];
  return paragraphs(
    rows.length > 0 &&
      table(
        [
          'suite',
          'attempts',
          'samples',
          'trials',
          'tokens',
          ...(isPriced ? ['cost'] : []),
          'rules out',
          'budget',
          'baseline',
        ],
        rows,
      ),
    remarks.map(printable).join('\n'),
    describeChanges(plan.changes),
    `${counted(plan.trials, 'trial')}, about ${plan.estimated_tokens} tokens (${plan.tier} tier, ${budget})`,
    outlook.filter(Boolean).join(' '),
    plan.inconclusive && `The run would be ${paintVerdict('inconclusive')} at best: ${printable(plan.inconclusive)}`,
  );
}

function describeComparison({ differences, wire, suites }: Comparison): string {
  const fraction = (counts: Counts | null): string => (counts?.n ? `${counts.k}/${counts.n}` : 'none');
  const move = ({ from, to }: { from: Counts | null; to: Counts | null }): string =>
    from?.n || to?.n ? `${fraction(from)} → ${fraction(to)}` : '-';
  const rows = suites.map((suite) => [
    oneLine(suite.id),
    [suite.from, suite.to].map((result) => (result ? paintVerdict(result.verdict) : 'none')).join(' → '),
    ...[suite, suite.same, suite.edited, suite.unmatched].map(move),
    suite.causes.join(' or ') || 'within sampling noise',
  ]);
  const sides = Object.entries(differences).map(
    ([side, notes]) => `${side.padEnd(8)}${oneLine(notes.join('; ')) || 'no recorded change'}`,
  );
  return paragraphs(
    table(['suite', 'verdict', 'breached', 'same attempts', 'edited', 'unmatched', 'cause'], rows),
    sides.join('\n'),
    describeWire(wire),
  );
}
