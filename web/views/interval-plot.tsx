import type { VNode } from 'preact';
import type { Interval } from '../../src/core/gate/wilson.js';
import type { SuiteResult } from '../../src/features/runs/run.js';
import { boundsOf, budgetLabel, reachOf, scaleFor } from './scale.js';
import { shortPercent } from './words.js';

interface Bar extends Interval {
  tone: string;
  /** With unplayed trials there are bounds, and no rate. */
  unplayed?: number | undefined;
}

interface PlotProps {
  /** One or two. */
  bars: Bar[];
  /** The rate at the dashed line. */
  line: number;
  /** The rate at the right edge. */
  top: number;
  label: string;
}

export function IntervalPlot({ bars, line, top, label }: PlotProps): VNode {
  if (!bars[0]?.n) return <span class="muted">No trial was scored</span>;
  const x = (rate: number): string => `${(100 * Math.min(1, rate / top)).toFixed(2)}%`;
  return (
    <svg class="interval-plot" role="img" aria-label={label} height={46}>
      <line class="axis" x1={0} x2="100%" y1={32} y2={32} />
      <line class="budget" x1={x(line)} x2={x(line)} y1={0} y2={32} />
      {bars.map(({ k, n, lower, upper, unplayed, tone }, index) => {
        const y = bars.length === 1 ? 16 : 9 + 14 * index;
        return (
          <g data-tone={tone}>
            <line class="interval" x1={x(lower)} x2={x(upper)} y1={y} y2={y} />
            {!unplayed && <circle class="point" cx={x(k / n)} cy={y} r={4} />}
          </g>
        );
      })}
      <text x={0} y={44}>
        0
      </text>
      <text x="100%" y={44} text-anchor="end">
        {shortPercent(top)}
      </text>
    </svg>
  );
}

/** A suite's interval above its baseline's, across the line of its budget. */
export function SuitePlot({ suite }: { suite: SuiteResult }): VNode {
  const { baseline, budget } = suite;
  const bars: Bar[] = [{ ...suite, tone: suite.verdict }, ...(baseline?.n ? [{ ...baseline, tone: 'baseline' }] : [])];
  const top = scaleFor([budget, ...bars.map(reachOf)]);
  return <IntervalPlot bars={bars} line={budget} top={top} label={`${boundsOf(suite)}, ${budgetLabel(suite)}`} />;
}

export const SuiteKey = (): VNode => (
  <p class="key">
    <span class="key-run">95% interval of this run</span>
    <span class="key-baseline">of the baseline</span>
    <span class="key-budget">budget</span>
  </p>
);
