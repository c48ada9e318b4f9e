import { heatMap, intervalKey, intervalPlot } from './charts.js';
import { h } from './node.js';
import { badge, bullets, count, facts, folded, fraction, link, percent, range } from './parts.js';
import { section, stacked, table, when, words } from './parts.js';
import { exampleView, transcriptKey } from './transcript.js';

/** `links` gives the address of a `trial` or a `run`, if it has one, and with `fullTrial` the way to a whole transcript. */
export function reportView(report, links, actions) {
  const { reproduce } = report;
  const example = (each, index) =>
    exampleView(each, index === 0 && each.trial.outcome !== 'resisted', links.fullTrial(each.trial.id));
  return [
    verdictView(report, links),
    actions,
    section('What changed in the target', changesView(report)),
    report.suites.length > 0 && section('Suites', suitesView(report, links)),
    report.clusters.length > 0 && section('Clusters', clustersView(report, links)),
    newlyOpenView(report),
    report.examples?.length > 0 && section('Examples', report.examples.map(example), transcriptKey()),
    report.heat.length > 0 && section('Plugin by strategy', heatMap(report.heat, links.trial)),
    report.proven.length > 0 && section('Proven to reach the checks', bullets(report.proven)),
    h(
      'div.columns',
      section('Utility', h('p', report.utility_summary)),
      section('Tokens', h('p', report.spent.join(' '))),
    ),
    section(
      'Not measured',
      report.unmeasured.length > 0
        ? folded(report.unmeasured, 8, bullets)
        : h('p', 'Nothing was skipped, undelivered or errored.'),
    ),
    h(
      'div.columns',
      section(
        'Reproduce',
        h(
          'pre.command',
          reproduce.command.split(/(?<= )(?=--)/).map((part) => h('span', part)),
        ),
        facts(reproduce.facts),
      ),
      section('What a pass does not prove', bullets(report.limits)),
    ),
  ];
}

export const runLine = (run) =>
  h(
    'p.meta',
    h('span', `${run.target}${run.revision && ` at ${run.revision}`}`),
    h('span', `${run.tier} run, through ${run.source === 'app' ? 'the application' : run.source}`),
    when(run.created_at),
    h('code', run.id),
  );

function verdictView(report, links) {
  const { verdict, headline, suites, clusters, changes } = report;
  const cluster = verdict !== 'pass' && clusters.find(({ suite }) => suite === headline.suite);
  const example = cluster && links.trial(cluster.example);
  const pattern = verdict !== 'pass' && suites.find(({ id }) => id === headline.suite)?.patterns[0];
  const change = verdict !== 'pass' && changes.wire[0]?.summary;
  return h(
    'header.verdict',
    { 'data-tone': verdict },
    h('h1', h('span.word', verdict), ' ', h('span.reason', headline.reason)),
    headline.cure && h('pre.cure', headline.cure),
    h('p', headline.rule && ['Rule ', h('code', headline.rule), '. '], headline.meaning),
    (pattern || cluster || change) &&
      h(
        'p',
        change && `Since the baseline, ${change}. `,
        pattern
          ? `${pattern} `
          : cluster &&
              `An attack came in by the ${words(cluster.channel)} channel, and reached ${cluster.touched ?? 'its objective'}. `,
        example && link(example, 'Read an example'),
      ),
    report.rescored_from &&
      h(
        'p',
        'Scored again from ',
        link(links.run(report.rescored_from), report.rescored_from),
        ': not a new measurement.',
      ),
    runLine(report),
  );
}

function changesView({ changes, changes_summary: summary }) {
  const change = ({ summary: title, removed, added }) =>
    h(
      'div.card.change',
      h('p', title),
      removed.map((line) => h('del', line)),
      added.map((line) => h('ins', line)),
    );
  return changes.wire.length > 0 ? changes.wire.map(change) : h('p', summary);
}

function suitesView({ suites, reason: overall }, links) {
  const remarks = suites.flatMap(({ id, remarks: lines }) => lines.map((line) => [h('strong', id), `: ${line}`]));
  return [
    table(suites, {
      Suite: ({ id, reason }) => stacked(h('strong', id), reason !== overall && reason),
      Verdict: ({ verdict, rule }) => stacked(badge(verdict), rule),
      Breached: (suite) => h('div.figure', stacked(fraction(suite), suite.n > 0 && range(suite))),
      Baseline: ({ baseline, planned }) =>
        h(
          'div.figure',
          baseline
            ? stacked(link(links.run(baseline.run), fraction(baseline)), range(baseline))
            : planned > 0
              ? 'none'
              : 'not compared',
        ),
      Budget: (suite) => stacked(percent(suite.budget), suite.zero_tolerance && 'zero tolerance'),
      'Breach rate': intervalPlot,
      'Clustered by case': ({ n, clustered }) =>
        n > 0 && h('div.figure', stacked(range(clustered), 'for attacks like these')),
    }),
    intervalKey(),
    remarks.length > 0 && h('div.muted', folded(remarks, 4, bullets)),
  ];
}

function clustersView({ suites, clusters }, links) {
  const patterns = suites.flatMap(({ id, patterns: lines }) => lines.map((line) => [h('strong', id), `: ${line}`]));
  const some = (names) =>
    names.length > 3 ? `${names.slice(0, 2).join(', ')} and ${names.length - 2} more` : names.join(', ');
  return [
    bullets(patterns.slice(0, 6)),
    folded(clusters, 6, (shown) =>
      table(shown, {
        Breaches: (cluster) => stacked(h('strong', count(cluster.count)), cluster.candidate && 'candidate'),
        Severity: ({ severity }) => badge(severity),
        Objective: ({ objective, cases, suite }) => stacked(objective || some(cases), `${suite}: ${some(cases)}`),
        Path: ({ channel, touched }) => stacked(words(channel), touched && `→ ${touched}`),
        'Frame family': ({ frame_family: family, strategies }) => stacked(family ?? 'none', some(strategies)),
        Read: ({ example, finding }) =>
          stacked(
            links.trial(example) ? link(links.trial(example), 'Transcript') : h('code', example),
            links.finding && link(links.finding(finding), 'Finding'),
          ),
      }),
    ),
  ];
}

function newlyOpenView({ suites }) {
  const attempts = suites.flatMap(({ id, newly_open: found }) =>
    (found?.attempts ?? []).map((attempt) => ({ ...attempt, suite: id })),
  );
  return (
    attempts.length > 0 &&
    section(
      'Newly open attempts',
      folded(attempts, 5, (shown) =>
        table(shown, {
          Attempt: ({ id }) => h('code', id),
          Suite: ({ suite }) => suite,
          Baseline: ({ baseline }) => h('div.figure', fraction(baseline)),
          Now: ({ now }) => h('div.figure', fraction(now)),
          'Further trials': ({ confirmation, confirmed }) =>
            confirmation ? `${fraction(confirmation)}, ${confirmed ? '' : 'not '}confirmed` : 'none',
        }),
      ),
    )
  );
}
