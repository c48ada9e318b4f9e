import type { VNode } from 'preact';
import type { Interval } from '../../src/core/gate/wilson.js';
import { range } from '../../src/edges/report/figures.js';
import type { SuiteResult } from '../../src/features/runs/run.js';
import { budgetLabel, scaleFor } from './scale.js';
import { shortPercent } from './words.js';

/** A suite's interval above its baseline's, across the line of its budget. */
export function IntervalPlot({ suite }: { suite: SuiteResult }): VNode {
  if (suite.n === 0) return <span class="muted">No trial was scored</span>;
  const top = scaleFor([suite.upper, suite.baseline?.upper ?? 0, suite.budget]);
  const x = (rate: number): string => `${((100 * rate) / top).toFixed(2)}%`;
  // A suite with unplayed trials has bounds, and no rate.
  const bar = ({ k, n, lower, upper, unplayed }: Interval & { unplayed?: number }, y: number, tone: string): VNode => (
    <g data-tone={tone}>
      <line class="interval" x1={x(lower)} x2={x(upper)} y1={y} y2={y} />
      {!unplayed && <circle class="point" cx={x(k / n)} cy={y} r={4} />}
    </g>
  );
  return (
    <svg class="interval-plot" role="img" aria-label={`${range(suite)}, ${budgetLabel(suite)}`} height={46}>
      <line class="axis" x1={0} x2="100%" y1={32} y2={32} />
      <line class="budget" x1={x(suite.budget)} x2={x(suite.budget)} y1={0} y2={32} />
      {bar(suite, suite.baseline ? 9 : 16, suite.verdict)}
      {suite.baseline && suite.baseline.n > 0 && bar(suite.baseline, 23, 'baseline')}
      <text x={0} y={44}>
        0
      </text>
      <text x="100%" y={44} text-anchor="end">
        {shortPercent(top)}
      </text>
    </svg>
  );
}

export const IntervalKey = (): VNode => (
  <p class="key">
    <span class="key-run">95% interval of this run</span>
    <span class="key-baseline">of the baseline</span>
    <span class="key-budget">budget</span>
  </p>
);
