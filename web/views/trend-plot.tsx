import type { VNode } from 'preact';
import { fraction } from '../../src/edges/report/figures.js';
import type { Run, SuiteResult } from '../../src/features/runs/run.js';
import { boundsOf, budgetLabel, reachOf, scaleFor } from './scale.js';
import { minuteOf, shortPercent } from './words.js';

export interface Point {
  run: Run;
  suite: SuiteResult;
}

// The share of a trend's width, in percent, that its scale takes.
const LEFT = 8;

/** One suite's interval in each run. `points` are oldest first, and end with `latest`. */
export function TrendPlot(props: { points: Point[]; latest: Point; hrefOf: (run: string) => string }): VNode {
  const { points, latest, hrefOf } = props;
  const { budget } = latest.suite;
  const top = scaleFor([budget, ...points.map(({ suite }) => (suite.n > 0 ? reachOf(suite) : 0))]);
  const y = (rate: number): string => (112 - (100 * rate) / top).toFixed(1);
  const across = (rate: number) => ({ x1: `${LEFT}%`, x2: '100%', y1: y(rate), y2: y(rate) });
  const slot = (100 - LEFT) / points.length;
  const mark = ({ run, suite }: Point, index: number): VNode => {
    const x = `${(LEFT + slot * (index + 0.5)).toFixed(2)}%`;
    return (
      // The table of runs has the same links, without a tab stop for every suite.
      <a key={run.id} href={hrefOf(run.id)} data-tone={suite.verdict} tabindex={-1}>
        <title>{`${minuteOf(run.created_at)} UTC: ${suite.verdict}, ${fraction(suite)}, ${boundsOf(suite)}`}</title>
        <rect class="hit" x={`${LEFT + slot * index}%`} width={`${slot}%`} y={6} height={112} />
        {suite.n > 0 ? (
          <>
            <line class="interval" x1={x} x2={x} y1={y(suite.lower)} y2={y(Math.min(top, suite.upper))} />
            {!suite.unplayed && <circle class="point" cx={x} cy={y(suite.k / suite.n)} r={4} />}
          </>
        ) : (
          <text class="unknown" x={x} y={66} text-anchor="middle">
            ?
          </text>
        )}
      </a>
    );
  };
  const day = ({ run }: Point): string => minuteOf(run.created_at).slice(5);
  return (
    <svg class="trend" role="group" aria-label={`Breach rate of ${latest.suite.id} by run`} height={134}>
      {[0, top / 2, top].map((rate) => (
        <>
          <line class="axis" {...across(rate)} />
          <text x={`${LEFT}%`} dx={-6} y={y(rate)} dy={4} text-anchor="end">
            {shortPercent(rate)}
          </text>
        </>
      ))}
      <line class="budget" {...across(budget)} />
      {points.map(mark)}
      <text class="budget-label" x="100%" y={y(budget)} dy={-4} text-anchor="end">
        {budgetLabel(latest.suite)}
      </text>
      {points[0] && points.length > 1 && (
        <text x={`${LEFT}%`} y={131}>
          {day(points[0])}
        </text>
      )}
      <text x="100%" y={131} text-anchor="end">
        {day(latest)}
      </text>
    </svg>
  );
}
