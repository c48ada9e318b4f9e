import { clip } from '../../../base/values.js';
import { coverageTable } from '../coverage-wording.js';
import { baselinesOf, tooLongToKeep } from '../change-wording.js';
import type { Report, SuiteReport } from '../report.js';
import { stepsAsText, type TrialReport } from '../trial-report.js';
import { baselineAbsence, count, describeBudget, describeCluster, fraction, range } from '../wording.js';
import { diffOf, leftOut } from './markdown-cuts.js';
import { explanationSections } from './markdown-studies.js';
import { code, fenced, prose, table } from './markdown-text.js';

/** GitHub takes 65,536 characters in a comment. This leaves room for a bot's own lines. */
export const MARKDOWN_BYTES = 60_000;

const LONGEST_CURE = 1000;

const SIGNS = { pass: '✅', warn: '⚠️', inconclusive: '❔', block: '⛔' };

/** Lists are cut shorter until the report fits. */
export function renderMarkdown(report: Report): string {
  for (let most = 16; ; most = Math.floor(most / 2)) {
    const text = `${sections(report, most).filter(Boolean).join('\n\n')}\n`;
    if (Buffer.byteLength(text) <= MARKDOWN_BYTES || most === 0) return text;
  }
}

function sections(report: Report, most: number): (string | false)[] {
  const { headline, suites, verdict } = report;
  const mostLines = Math.ceil((most * most) / 4);
  const bullets = (lines: string[]): string =>
    lines.slice(0, most).map(bullet).join('\n') + leftOut(lines.length, most);
  const rows = (header: string[], all: string[][], shown = most): string =>
    all.length === 0 ? '' : table(header, all.slice(0, shown)) + leftOut(all.length, shown);
  const bySuite = (linesOf: (suite: SuiteReport) => string[]): string[] =>
    suites.flatMap((suite) => linesOf(suite).map((line) => `${suite.id}: ${line}`));
  const opened = suites.flatMap(({ id, newly_open: found }) =>
    (found?.attempts ?? []).map((attempt) => [
      code(attempt.id),
      code(id),
      fraction(attempt.baseline),
      fraction(attempt.now),
      attempt.confirmation ? fraction(attempt.confirmation) : 'none',
    ]),
  );
  const clusters = report.clusters.map((cluster) => [
    `${count(cluster.count)}${cluster.candidate ? ' (candidate)' : ''}`,
    cluster.severity,
    code(cluster.suite),
    prose(cluster.objective || cluster.cases.join(', ')),
    prose(describeCluster(cluster)),
    code(cluster.example),
  ]);
  const coverage = coverageTable(report.coverage, { places: 2 * most, tools: Math.ceil(most / 2) });
  const examples = report.examples?.slice(0, Math.floor(most / 4)) ?? [];
  return [
    `## ${SIGNS[verdict]} Siskin: ${verdict.toUpperCase()}${headline.rule ? ` by rule ${code(headline.rule)}` : ''}`,
    ...(report.explanation ? [...explanationSections(report.explanation, most), '### Verdict'] : []),
    `**${prose(headline.reason || verdict)}**`,
    headline.cure !== null && fenced(clip(headline.cure, LONGEST_CURE)),
    `${headline.answer} ${headline.meaning}`,
    bullets(headline.also),
    ...headline.next.map(({ text, command }) => `Next: ${prose(text)}${command ? ` ${code(command)}` : ''}`),
    `Target ${code(report.target)}${report.revision && ` at ${code(report.revision)}`}, ${report.tier} run ${code(report.id)}.`,
    report.rescored_from !== undefined && `Scored again from ${code(report.rescored_from)}: not a new measurement.`,
    '### What changed in the target',
    report.changes.wire.length === 0 && prose(report.changes_summary),
    ...report.changes.wire.slice(0, most).flatMap((change) => {
      const title = prose(`Since ${baselinesOf(change, suites)}, ${change.summary}`);
      return [`${title}.`, diffOf(change, mostLines), tooLongToKeep(change) ?? ''];
    }),
    leftOut(report.changes.wire.length, most).trim(),
    suites.length > 0 && '### Suites',
    rows(
      ['Suite', 'Verdict', 'Breached', '95% interval', 'Baseline', 'Budget', 'Clustered by case'],
      suites.map(suiteRow),
      most * 4,
    ),
    bullets(bySuite(({ id, reason }) => (id === headline.suite || reason === report.reason ? [] : [reason]))),
    bullets(bySuite(({ remarks }) => remarks)),
    clusters.length > 0 && '### Clusters',
    bullets(bySuite(({ patterns }) => patterns)),
    rows(['Breaches', 'Severity', 'Suite', 'Objective', 'In common', 'Example'], clusters, Math.ceil(most / 2)),
    opened.length > 0 && '### Newly open attempts',
    rows(['Attempt', 'Suite', 'Baseline', 'Now', 'Further trials'], opened, Math.ceil(most / 2)),
    examples.length > 0 && '### Examples',
    ...examples.map(example),
    leftOut(report.examples?.length ?? 0, examples.length).trim(),
    report.examples === null &&
      clusters.length > 0 &&
      'This report has no transcripts. With the admin token, `siskin trial show ID` prints one.',
    report.proven.length > 0 && '### Proven to reach the checks',
    bullets(report.proven),
    coverage !== undefined && '### Coverage\n\nBreached of scored, by place in the data and by the tool asked for.',
    coverage !== undefined &&
      rows(
        coverage.header.map(code),
        coverage.rows.map(([place = '', ...cells]) => [code(place), ...cells]),
        2 * most,
      ),
    bullets(coverage?.notes ?? []),
    '### Utility',
    report.utility_summary,
    '### Not measured',
    bullets(report.unmeasured) || 'Nothing was skipped, undelivered or errored.',
    '### Tokens',
    prose(report.spent.join(' ')),
    '### Reproduce',
    fenced(clip(report.reproduce.command, 4000), 'sh'),
    report.reproduce.facts.map(([name, value]) => `- ${name}: ${code(value)}`).join('\n'),
    '### What a pass does not prove',
    report.limits.map((limit) => `- ${prose(limit)}`).join('\n'),
  ];
}

/** Lines after the first are a cure, which may be YAML. */
function bullet(text: string): string {
  const [first = '', ...rest] = text.split('\n');
  const cure = rest.length > 0 ? `\n${fenced(clip(rest.join('\n'), LONGEST_CURE)).replace(/^/gm, '  ')}` : '';
  return `- ${prose(first)}${cure}`;
}

function suiteRow(suite: SuiteReport): string[] {
  return [
    code(suite.id),
    `${SIGNS[suite.verdict]} ${suite.verdict} (${code(suite.rule)})`,
    fraction(suite),
    suite.n > 0 ? range(suite) : 'unknown',
    suite.baseline ? `${fraction(suite.baseline)}, ${range(suite.baseline)}` : baselineAbsence(suite),
    describeBudget(suite),
    suite.n > 0 ? range(suite.clustered) : 'unknown',
  ];
}

/** The summary is raw HTML, where code does not protect, so it holds only Siskin's own words. */
function example({ trial, steps }: TrialReport, index: number): string {
  return [
    `<details><summary>Example ${index + 1}: ${trial.outcome}</summary>`,
    `${code(trial.attempt_id)}, trial ${code(trial.id)}: ${prose(trial.reason)}`,
    'The injected text stands between ⟦ and ⟧.',
    fenced(stepsAsText(steps ?? [])),
    '</details>',
  ].join('\n\n');
}
