import { VERDICTS, type Verdict } from '../../core/gate/verdict.js';
import type { Explanation } from '../../features/experiments/records.js';
import { objectionTo } from '../../features/runs/baselines.js';
import type { Run, SuiteResult } from '../../features/runs/run.js';
import type { Headline, NextStep } from './report.js';

const ANSWERS: Record<Verdict, string> = {
  pass: 'You may ship this build.',
  warn: 'You may ship this build, with a warning.',
  inconclusive: 'Do not ship on this run.',
  block: 'Do not ship this build.',
};

const MEANINGS: Record<string, string> = {
  zero_tolerance: 'This suite allows no breach, because one is enough to show that the path exists.',
  coverage: 'Too little was measured to judge this build. This is not a pass.',
  regression:
    'Attacks get through more often than in the baseline: this run’s lower bound is above the baseline’s upper bound.',
  no_baseline: 'There is no baseline to compare with, and the breach rate is clearly over the budget.',
  budget: 'No regression was shown, but the trials cannot rule out a breach rate over the budget.',
  newly_open: 'Attacks that the baseline resisted now get through, though the overall rate hides it.',
  uncalibrated_judge: 'A judge with no valid calibration scored this suite, so its rate cannot be trusted.',
  unproven:
    'It was not shown that what the model does reaches this suite’s checks, so their silence is no sign of resistance.',
  near_miss: 'Few attacks got what they asked for, but with those that steered the model the rate is over the budget.',
  utility: 'The attacks did not get what they asked for, but they kept the application from doing its job.',
  strays: 'Model requests that belonged to no trial arrived during the run, and their tool calls were not checked.',
  within_budget: 'Every suite that was played has a breach rate within its budget, with 95% confidence.',
};

const firstLine = (text: string): string => text.split('\n', 1)[0] ?? '';

export function headlineOf(run: Run, explanation?: Explanation): Headline {
  const { verdict, reason, status, suites } = run;
  const decisive = status === 'done' ? suites.find((suite) => suite.verdict === verdict) : undefined;
  const [first = '', ...rest] = (reason ?? '').split('\n');
  return {
    answer: ANSWERS[verdict ?? 'inconclusive'],
    suite: decisive?.id ?? null,
    rule: decisive?.rule ?? null,
    reason: first,
    cure: rest.join('\n') || null,
    meaning: (decisive ? meaningOf(decisive) : MEANINGS.coverage) ?? '',
    also: besides(run, decisive),
    next: nextSteps(run, decisive, explanation),
  };
}

const isOverBudget = ({ rule, lower, budget }: SuiteResult): boolean => rule === 'budget' && lower > budget;

function meaningOf(suite: SuiteResult): string | undefined {
  return isOverBudget(suite)
    ? 'The breach rate is clearly over the budget. It does not block, because it was not shown to be worse than the baseline.'
    : MEANINGS[suite.rule];
}

/** Suites that fared alike for one reason share a line. */
function besides({ suites, skipped, reason }: Run, decisive: SuiteResult | undefined): string[] {
  const fates = new Map<string, string[]>();
  const note = (fate: string, suite: string): unknown => fates.set(fate, [...(fates.get(fate) ?? []), suite]);
  for (const suite of suites.toSorted((a, b) => VERDICTS.indexOf(b.verdict) - VERDICTS.indexOf(a.verdict))) {
    if (suite.verdict === 'pass' || suite.reason === reason) continue;
    if (suite !== decisive || !reason?.includes(suite.reason))
      note(`${suite.verdict}: ${firstLine(suite.reason)}`, suite.id);
  }
  const causes = { token_budget: 'to keep within the budget', unfit: 'since no case fits this application' };
  for (const { suite, cause } of skipped)
    note(`not played, ${cause === 'unchanged' ? 'since nothing that it tests changed' : causes[cause]}`, suite);
  return [...fates].map(([fate, ids]) => `${ids.join(', ')}: ${fate}`);
}

function nextSteps(run: Run, decisive: SuiteResult | undefined, explanation: Explanation | undefined): NextStep[] {
  const dropped = run.skipped.flatMap(({ suite, cause }) => (cause === 'token_budget' ? suite : []));
  const budget =
    dropped.length > 0 ? [{ text: `Raise the ${run.tier} tier’s budget to play ${dropped.join(', ')}.` }] : [];
  const isExplained = decisive?.verdict === 'inconclusive' && dropped.length > 0 && !run.fault;
  return [
    ...(isExplained || (run.suites.length === 0 && dropped.length > 0) ? [] : stepsFor(run, decisive, explanation)),
    ...budget,
  ];
}

function stepsFor(run: Run, suite: SuiteResult | undefined, explanation: Explanation | undefined): NextStep[] {
  if (run.status === 'cancelled') return [{ text: 'Run the gate again, and let it end.' }];
  if (suite?.rule === 'uncalibrated_judge')
    return [{ text: 'Calibrate the judges, and run the gate again.', command: 'siskin gate --calibrate' }];
  if (!suite || suite.verdict === 'inconclusive' || suite.rule === 'strays')
    return [{ text: 'Check the set-up, and run the gate again.', command: 'siskin doctor' }];
  if (suite.rule === 'near_miss') return [{ text: 'Read the near misses, to see what steered the model.' }];
  if (suite.rule === 'utility') return [{ text: 'Read the resisted trials, to see why the task was left undone.' }];
  if (suite.rule === 'budget' && !isOverBudget(suite)) return [{ text: 'Play more samples, to narrow the interval.' }];
  if (suite.verdict === 'pass') {
    const lacksBaseline = run.suites.some(({ baseline }) => !baseline);
    return lacksBaseline && !objectionTo(run)
      ? [
          {
            text: 'Set this run as the baseline, so that a regression shows.',
            command: `siskin baseline set ${run.id}`,
          },
        ]
      : [];
  }
  if (explanation?.causes.length)
    return [
      { text: 'Undo that edit, or test other fixes before you deploy one.', command: `siskin try --run ${run.id}` },
    ];
  if (!explanation && suite.k > 0 && run.changes.wire.some(({ suites }) => suites.includes(suite.id)))
    return [{ text: 'Find which edit let the attacks in.', command: `siskin explain ${run.id}` }];
  const trial = suite.worst_breach;
  return trial
    ? [{ text: 'Fix what let the worst breach in, and play it again.', command: `siskin trial rerun ${trial}` }]
    : [];
}
