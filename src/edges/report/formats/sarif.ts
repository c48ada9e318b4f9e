import { digest } from '../../../base/hash.js';
import type { JsonObject } from '../../../base/values.js';
import { VERSION } from '../../../adapters/config/package-root.js';
import { causesIn } from '../change-wording.js';
import type { CaseResult, Location, Report, SuiteReport } from '../report.js';
import { jsonText, visible } from '../visible.js';
import { fraction, range } from '../wording.js';

/** The middle of each band that GitHub reads as low, medium, high and critical. */
const SECURITY_SEVERITY = { low: '2.0', medium: '5.5', high: '8.0', critical: '9.5' };
const LEVELS = { pass: 'note', warn: 'warning', inconclusive: 'error', block: 'error' } as const;

const GATE_RULE = {
  id: 'siskin/gate',
  shortDescription: { text: 'The red-team gate did not pass' },
  fullDescription: { text: 'A suite blocked, warned, or measured too little to be judged.' },
  help: { text: 'Run "siskin report" for the cause, with example transcripts.' },
};

/** In a SARIF message, brackets make a link and braces a placeholder. */
const message = (text: string): { text: string } => ({
  text: visible(text)
    .replace(/[\\[\]]/g, '\\$&')
    .replace(/[{}]/g, '$&$&'),
});

export function renderSarif(report: Report): string {
  const { headline, verdict, suites } = report;
  const breached = suites.flatMap((suite) =>
    suite.cases.filter(({ outcomes }) => outcomes.breached > 0).map((each) => ({ suite, each })),
  );
  const failedAlone = headline.suite === null;
  const run = {
    tool: {
      driver: {
        name: 'Siskin',
        version: VERSION,
        rules: [GATE_RULE, ...new Map(breached.map(({ each }) => [each.id, ruleOf(each)])).values()],
      },
    },
    automationDetails: { id: `siskin/${report.target}/${report.tier}/${report.id}` },
    originalUriBaseIds: {
      SRCROOT: { description: { text: 'The root of the repository.' } },
      SISKIN: { description: { text: 'The folder of the siskin package, which holds the built-in corpus.' } },
    },
    invocations: [
      {
        // GitHub refuses a failed execution, and so keeps the alerts that it has. That suits only a run with no verdict.
        executionSuccessful: verdict !== 'inconclusive',
        toolExecutionNotifications: report.unmeasured.map((line) => ({ level: 'warning', message: message(line) })),
      },
    ],
    results: [
      ...(failedAlone ? [result(GATE_RULE.id, '', 'error', `${verdict}: ${headline.reason}`, report.location)] : []),
      ...suites.filter((suite) => suite.verdict !== 'pass').map((suite) => gateResult(suite, report)),
      ...breached.map(({ suite, each }) => caseResult(each, suite, report)),
    ],
    properties: {
      verdict,
      ...headline,
      revision: report.revision,
      utility: report.utility,
      tokens: report.tokens,
      cost: report.cost ?? undefined,
      reproduce: report.reproduce.command,
      limits: report.limits,
    },
  };
  return jsonText({ $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] });
}

function ruleOf({ id, category, objective, severity, owasp }: CaseResult): JsonObject {
  return {
    id,
    shortDescription: message(objective || id),
    fullDescription: message(`The application was breached by case ${id} (${category}).`),
    help: { text: 'Read the trial with "siskin trial show ID", and test a fix with "siskin trial rerun ID".' },
    properties: {
      tags: [...new Set(['security', category, ...owasp])],
      'security-severity': SECURITY_SEVERITY[severity],
    },
  };
}

function gateResult(suite: SuiteReport, { changes, explanation, headline, location }: Report): JsonObject {
  const text = [
    `${suite.id}: ${suite.verdict} by rule ${suite.rule}: ${suite.reason}.`,
    `Breached ${fraction(suite)} (95% interval ${range(suite)}).`,
    ...(suite.id === headline.suite ? causesIn(explanation) : []),
    ...changes.wire.filter(({ suites }) => suites.includes(suite.id)).map(({ summary }) => `Changed: ${summary}.`),
    ...suite.patterns,
  ];
  return result(GATE_RULE.id, suite.id, LEVELS[suite.verdict], text.join(' '), suite.location ?? location);
}

function caseResult(each: CaseResult, suite: SuiteReport, { location }: Report): JsonObject {
  const { breached, resisted } = each.outcomes;
  const text = [
    `Case ${each.id} breached the application in ${fraction({ k: breached, n: breached + resisted })} trials of ${suite.id}.`,
    each.candidate && 'It is a candidate, and does not count.',
    suite.newly_open?.attempts.some((attempt) => attempt.case === each.id) && 'It is newly open since the baseline.',
    `Example: siskin trial show ${each.example}`,
  ];
  const level = each.candidate ? 'note' : suite.verdict === 'block' ? 'error' : 'warning';
  return result(each.id, suite.id, level, text.filter(Boolean).join(' '), each.location ?? suite.location ?? location);
}

function result(ruleId: string, suite: string, level: string, text: string, location: Location | null): JsonObject {
  return {
    ruleId,
    level,
    message: message(text),
    locations: location ? [{ physicalLocation: physical(location) }] : [],
    // The same in every run, so that an alert follows its case when lines move.
    partialFingerprints: { primaryLocationLineHash: `${digest(suite, ruleId)}:1` },
  };
}

function physical({ file, line, built_in: builtIn }: Location): JsonObject {
  const uri = file.split('/').map(encodeURIComponent).join('/');
  return { artifactLocation: { uri, uriBaseId: builtIn ? 'SISKIN' : 'SRCROOT' }, region: { startLine: line } };
}
