import type { VNode } from 'preact';
import { baselinesOf } from '../../src/edges/report/change-wording.js';
import { count, fraction } from '../../src/edges/report/figures.js';
import type { Report } from '../../src/edges/report/report.js';
import type { Run } from '../../src/features/runs/run.js';
import { Cause } from './cause.js';
import type { Links } from './links.js';
import { Banner, Command, Facts, FoldedBullets, Link, When } from './parts.js';
import { counted, words } from './words.js';

export interface ReportProps {
  report: Report;
  links: Links;
}

export const RunLine = ({ run }: { run: Run }): VNode => (
  <p class="meta">
    <span>{`${run.target}${run.revision && ` at ${run.revision}`}`}</span>
    <span>{`${run.tier} run, through ${run.source === 'app' ? 'the application' : run.source}`}</span>
    <When at={run.created_at} />
    <code>{run.id}</code>
  </p>
);

/** Answers three questions: may I ship, why not, and what do I do next? */
export function VerdictView({ report, links }: ReportProps): VNode {
  const { verdict, headline, explanation, rescored_from: original } = report;
  const lead = leadOf({ report, links });
  const next = (lead || headline.cure || headline.next.length > 0) && (
    <>
      {headline.cure && <pre class="cure">{headline.cure}</pre>}
      {headline.next.map(({ text, command }) => (
        <p>
          {text} {command && <Command text={command} />}
        </p>
      ))}
      {lead && <p>{lead}</p>}
    </>
  );
  const why = (
    <>
      <p>
        {headline.meaning} {headline.rule && <span class="muted">Rule {headline.rule}.</span>}
      </p>
      {cluesOf(report).map((clue) => (
        <p>{clue}</p>
      ))}
      {original && (
        <p>
          Scored again from <Link to={links.run?.(original)}>{original}</Link>: not a new measurement.
        </p>
      )}
    </>
  );
  return (
    <Banner word={verdict} reason={headline.reason}>
      <Facts
        pairs={[
          ['Ship?', <strong>{headline.answer}</strong>],
          ['Cause', explanation && <Cause explanation={explanation} />],
          ['Why', why],
          ['Also', headline.also.length > 0 && <FoldedBullets lines={headline.also} shown={5} />],
          ['Next', next],
        ]}
      />
      <RunLine run={report} />
    </Banner>
  );
}

function cluesOf({ verdict, status, headline, suites, clusters, changes, progress, explanation }: Report): string[] {
  if (verdict === 'pass') return [];
  const breaches = suites.reduce((sum, { k }) => sum + k, 0);
  const played = fraction({ k: progress.done, n: progress.planned });
  if (status === 'cancelled' && progress.done > 0)
    return [`It played ${played} trials, and ${count(breaches)} breached.`];
  const [change, ...others] = changes.wire.filter((each) => each.suites.includes(headline.suite ?? ''));
  const more = others.length > 0 ? `, with ${counted(others.length, 'more change')} below` : '';
  const cluster = clusters.find(({ suite }) => suite === headline.suite);
  const path =
    cluster &&
    `An attack came in by the ${words(cluster.channel)} channel, and reached ${cluster.touched ?? 'its objective'}.`;
  const clues = [
    change && !explanation?.causes.length && `Since ${baselinesOf(change, suites)}, ${change.summary}${more}.`,
    suites.find(({ id }) => id === headline.suite)?.patterns[0] ?? path,
    verdict === 'block' &&
      suites.some(({ unplayed }) => unplayed) &&
      `The run stopped after ${played} trials, with the block certain.`,
  ];
  return clues.some(Boolean) ? [clues.filter(Boolean).join(' ')] : [];
}

/** A link to the trials that the verdict rests on. */
function leadOf({ report: { id, verdict, headline, suites, clusters }, links }: ReportProps): VNode | undefined {
  if (verdict === 'pass') return undefined;
  const suite = suites.find((each) => each.id === headline.suite) ?? suites[0];
  const linked = (to: string | undefined, text: string): VNode | undefined =>
    to ? <a href={to}>{text}</a> : undefined;
  const listed = (filter: object, text: string) => linked(links.trials?.(id, { suite: suite?.id, ...filter }), text);
  if (headline.rule === 'near_miss') return listed({ near_miss: 'true' }, 'List the near misses');
  if (headline.rule === 'utility') return listed({ outcome: 'resisted' }, 'List the resisted trials');
  const gap = (['errored', 'undelivered'] as const).find((outcome) => suite?.outcomes[outcome]);
  if (headline.rule === 'coverage' && gap) return listed({ outcome: gap }, `List the ${gap} trials`);
  const worst = suite?.worst_breach && links.trial(suite.worst_breach);
  const example = clusters.find((cluster) => cluster.suite === suite?.id)?.example;
  return worst ? linked(worst, 'Read the worst breach') : linked(example && links.trial(example), 'Read an example');
}
