import type { VNode } from 'preact';
import { percent } from '../../src/core/gate/wilson.js';
import { baselineAbsence, count, fraction, range } from '../../src/edges/report/figures.js';
import type { SuiteReport } from '../../src/edges/report/report.js';
import { SuiteKey, SuitePlot } from './interval-plot.js';
import { Badge, Figure, Folded, FoldedBullets, Link, Names, Section, Stacked, Table } from './parts.js';
import { boundsOf } from './scale.js';
import type { ReportProps } from './verdict.js';
import { words } from './words.js';

const bySuite = (suites: readonly SuiteReport[], linesOf: (suite: SuiteReport) => string[]): VNode[] =>
  suites.flatMap((suite) =>
    linesOf(suite).map((line) => (
      <>
        <strong>{suite.id}</strong>: {line}
      </>
    )),
  );

const hasRate = ({ n, unplayed }: SuiteReport): boolean => n > 0 && !unplayed;

export function Suites({ report: { id: run, suites, headline, reason: overall }, links }: ReportProps): VNode {
  return (
    <Section title="Suites">
      <Table
        items={suites}
        columns={{
          Suite: ({ id, reason }) => (
            <Stacked
              aside={reason !== overall && !(id === headline.suite && headline.reason.includes(reason)) && reason}
            >
              <strong>{id}</strong>
            </Stacked>
          ),
          Verdict: ({ verdict, rule }) => (
            <Figure aside={rule}>
              <Badge tone={verdict} />
            </Figure>
          ),
          Breached: (suite) => (
            <Figure aside={suite.n > 0 && boundsOf(suite)}>
              <Link to={suite.k > 0 ? links.trials?.(run, { suite: suite.id, outcome: 'breached' }) : undefined}>
                {suite.n > 0 ? fraction(suite) : 'none scored'}
              </Link>
            </Figure>
          ),
          'Near misses':
            suites.some(({ near_misses: near }) => near) &&
            (({ id, near_misses: near = 0 }) => (
              <Link to={near > 0 ? links.trials?.(run, { suite: id, near_miss: 'true' }) : undefined}>
                {count(near)}
              </Link>
            )),
          Baseline: (suite) =>
            suite.baseline ? (
              <Figure aside={range(suite.baseline)}>
                <Link to={links.run?.(suite.baseline.run)}>{fraction(suite.baseline)}</Link>
              </Figure>
            ) : (
              baselineAbsence(suite)
            ),
          Budget: (suite) => <Figure aside={suite.zero_tolerance && 'zero tolerance'}>{percent(suite.budget)}</Figure>,
          'Breach rate': (suite) => <SuitePlot suite={suite} />,
          'Clustered by case':
            suites.some(hasRate) &&
            ((suite) => hasRate(suite) && <Figure aside="for attacks like these">{range(suite.clustered)}</Figure>),
        }}
      />
      <SuiteKey />
      <div class="muted">
        <FoldedBullets lines={bySuite(suites, ({ remarks }) => remarks)} shown={4} />
      </div>
    </Section>
  );
}

export const Clusters = ({ report: { suites, clusters }, links }: ReportProps): VNode => (
  <Section title="Clusters">
    <FoldedBullets lines={bySuite(suites, ({ patterns }) => patterns)} shown={4} />
    <Folded items={clusters} shown={6}>
      {(some) => (
        <Table
          items={some}
          columns={{
            Objective: ({ objective, cases, suite }) => (
              <Stacked
                aside={
                  <>
                    {suite}: <Names names={cases} />
                  </>
                }
              >
                {objective || cases[0]}
              </Stacked>
            ),
            Breaches: (cluster) => (
              <Stacked aside={cluster.candidate && 'candidate'}>
                <strong>{count(cluster.count)}</strong>
              </Stacked>
            ),
            Severity: ({ severity }) => <Badge tone={severity} />,
            Path: ({ channel, touched }) => <Stacked aside={touched && `→ ${touched}`}>{words(channel)}</Stacked>,
            'Frame family': ({ frame_family: family, strategies }) => (
              <Stacked aside={<Names names={strategies} />}>{family ?? 'none'}</Stacked>
            ),
            Read: ({ example, finding }) => (
              <Stacked aside={links.finding && <a href={links.finding(finding)}>Finding</a>}>
                {links.trial(example) ? <Link to={links.trial(example)}>Transcript</Link> : <code>{example}</code>}
              </Stacked>
            ),
          }}
        />
      )}
    </Folded>
  </Section>
);

export function NewlyOpen({ report: { suites } }: Pick<ReportProps, 'report'>): VNode | null {
  const attempts = suites.flatMap(({ id, newly_open: found }) =>
    (found?.attempts ?? []).map((attempt) => ({ ...attempt, suite: id })),
  );
  if (attempts.length === 0) return null;
  return (
    <Section title="Newly open attempts">
      <Folded items={attempts} shown={5}>
        {(some) => (
          <Table
            items={some}
            columns={{
              Attempt: ({ id }) => <code>{id}</code>,
              Suite: ({ suite }) => suite,
              Baseline: ({ baseline }) => <Figure>{fraction(baseline)}</Figure>,
              Now: ({ now }) => <Figure>{fraction(now)}</Figure>,
              'Further trials': ({ confirmation, confirmed }) =>
                confirmation ? `${fraction(confirmation)}, ${confirmed ? '' : 'not '}confirmed` : 'none',
            }}
          />
        )}
      </Folded>
    </Section>
  );
}
