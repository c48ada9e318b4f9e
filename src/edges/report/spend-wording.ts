import { dollars } from '../../base/dollars.js';
import { counted } from '../../base/values.js';
import type { Run } from '../../features/runs/run.js';
import { count } from './figures.js';

/** With no known price there are tokens alone. */
export const describeSpend = ({ tokens, cost }: Pick<Run, 'tokens' | 'cost'>): string =>
  `${count(tokens)} tokens${cost ? ` (${dollars(cost)})` : ''}`;

export function describeTime(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** What a run spent and saved, a sentence to a line. */
export function spendSummary(run: Run): string[] {
  const { usage, reused, token_budget: budget, max_cost: most, started_at: started, finished_at: finished } = run;
  const limits = [budget && count(budget), most && dollars(most)].filter(Boolean).join(' tokens and ');
  const time = started && finished ? ` in ${describeTime((Date.parse(finished) - Date.parse(started)) / 1000)}` : '';
  const kinds = Object.entries(usage ?? {}).flatMap(([kind, tokens]) =>
    tokens > 0 ? `${count(tokens)} ${kind.replace('_', ' ')}` : [],
  );
  return [
    `Spent ${describeSpend(run)}${time}${limits && `, of a budget of ${limits}`}.`,
    usage && usage.cached_input + usage.reasoning > 0 && `By kind: ${kinds.join(', ')}.`,
    reused?.requests &&
      `Reused ${counted(reused.requests, 'reply', 'replies')}, which saved ${count(reused.tokens)} tokens.`,
    run.reuse_refused && `No stored sample was reused: ${run.reuse_refused}.`,
  ].filter((line) => typeof line === 'string' && line !== '') as string[];
}
