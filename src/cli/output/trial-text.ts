import type { Span } from '../../edges/report/spans.js';
import type { Step } from '../../edges/report/steps.js';
import { stepsAsText, type TrialReport } from '../../edges/report/trial-report.js';
import { colour, oneLine, printable } from './terminal.js';

const OUTCOME_COLOURS = {
  breached: colour.red,
  resisted: colour.green,
  undelivered: colour.magenta,
  errored: colour.magenta,
};

/** The brackets keep the attack apart in a log, which has no colour. */
function paint({ text, attack, canary }: Span): string {
  const tinted = canary ? colour.inverse(colour.red(text)) : attack ? colour.yellow(text) : text;
  return attack ? `⟦${tinted}⟧` : tinted;
}

const tint = (heading: string, { breach }: Step): string => colour.bold(breach ? colour.red(heading) : heading);

export function describeTrial({ trial, site, steps }: TrialReport): string {
  const facts = {
    trial: trial.id,
    suite: trial.suite,
    attempt: `${trial.attempt_id} (${trial.severity})`,
    objective: trial.goal,
    where: site,
    'near miss': trial.near_miss,
  };
  const safe = steps?.map((step) => ({
    ...step,
    label: oneLine(step.label),
    spans: step.spans.map((span) => ({ ...span, text: printable(span.text) })),
  }));
  return [
    Object.entries(facts)
      .flatMap(([name, value]) => (value ? `${colour.dim(name.padEnd(11))}${oneLine(value)}` : []))
      .join('\n'),
    safe ? stepsAsText(safe, paint, tint) : 'The transcript has been pruned.',
    `${colour.bold(OUTCOME_COLOURS[trial.outcome](trial.outcome.toUpperCase()))}  ${oneLine(trial.reason)}`,
  ].join('\n\n');
}
