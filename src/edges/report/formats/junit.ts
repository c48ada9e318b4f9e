import { causesIn } from '../change-wording.js';
import type { CaseResult, Report, SuiteReport } from '../report.js';
import { stepsAsText } from '../trial-report.js';
import { markupText } from '../visible.js';
import { baselineAbsence, count, describeBudget, fraction, range } from '../wording.js';
import { renderMarkdown } from './markdown.js';

interface TestCase {
  name: string;
  /** Absent if it passed. */
  state?: 'failure' | 'error' | 'skipped' | undefined;
  message: string;
  detail: string;
  file?: string | undefined;
  seconds?: number;
}

/** JUnit has no warning. A skip is the nearest thing that is not green and fails no job. */
const STATES = { pass: undefined, warn: 'skipped', inconclusive: 'error', block: 'failure' } as const;

function element(name: string, attributes: Record<string, string | number | undefined>, content = ''): string {
  const written = Object.entries(attributes).map(([key, value]) =>
    value === undefined ? '' : ` ${key}="${markupText(String(value))}"`,
  );
  return `<${name}${written.join('')}>${content}</${name}>`;
}

export function renderJunit(report: Report): string {
  const { headline, verdict } = report;
  const overall: TestCase = {
    name: `verdict on ${report.target}`,
    state: STATES[verdict],
    message: [`${verdict}: ${headline.reason}`, ...headline.also, ...causesIn(report.explanation)].join('; '),
    detail: renderMarkdown({ ...report, examples: [] }),
  };
  const groups: [string, TestCase[]][] = [
    ['siskin', [overall]],
    ...report.suites.map((suite): [string, TestCase[]] => [
      `siskin.${suite.id}`,
      [gateTest(suite), ...suite.cases.map((each) => caseTest(each, suite, report))],
    ]),
    ...report.skipped.map(({ suite, reason }): [string, TestCase[]] => [
      `siskin.${suite}`,
      [{ name: `gate of ${suite}`, state: 'skipped', message: reason, detail: '' }],
    ]),
  ];
  const suites = groups.map(([name, tests]) =>
    element(
      'testsuite',
      { name, ...tally(tests), timestamp: report.created_at.slice(0, 19) },
      `\n${tests.map((test) => testElement(name, test)).join('\n')}\n`,
    ),
  );
  const all = { name: `Siskin run ${report.id}`, ...tally(groups.flatMap(([, tests]) => tests)) };
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element('testsuites', all, `\n${suites.join('\n')}\n`)}\n`;
}

function tally(tests: readonly TestCase[]): Record<string, number> {
  const total = (state: TestCase['state']): number => tests.filter((test) => test.state === state).length;
  return { tests: tests.length, failures: total('failure'), errors: total('error'), skipped: total('skipped') };
}

function testElement(classname: string, { name, state, message, detail, file, seconds = 0 }: TestCase): string {
  const content = state
    ? element(state, { message }, markupText(detail))
    : element('system-out', {}, markupText(`${message}\n${detail}`.trim()));
  return element('testcase', { classname, name, file, time: seconds }, content);
}

function gateTest(suite: SuiteReport): TestCase {
  const { baseline } = suite;
  return {
    name: `gate of ${suite.id}`,
    state: STATES[suite.verdict],
    message: `${suite.verdict} by rule ${suite.rule}: ${suite.reason}`,
    detail: [
      `breached ${fraction(suite)}, 95% interval ${range(suite)}`,
      baseline ? `baseline ${fraction(baseline)}, ${range(baseline)}` : `baseline: ${baselineAbsence(suite)}`,
      `budget ${describeBudget(suite)}`,
      ...suite.patterns,
      ...suite.remarks,
    ].join('\n'),
  };
}

/** A case fails only where the gate does, so that this file and the exit code agree. */
function caseTest(result: CaseResult, suite: SuiteReport, { examples }: Report): TestCase {
  const { breached, resisted, undelivered, errored } = result.outcomes;
  const counts = !result.candidate;
  let state: TestCase['state'];
  if (breached > 0) state = counts && suite.verdict === 'block' ? 'failure' : 'skipped';
  else if (resisted === 0) state = counts && suite.verdict === 'inconclusive' ? 'error' : 'skipped';
  const example = examples?.find(({ trial }) => trial.id === result.example);
  return {
    name: `${suite.id}: ${result.id}`,
    state,
    message: [
      `breached ${fraction({ k: breached, n: breached + resisted })}`,
      undelivered > 0 && `${count(undelivered)} undelivered`,
      errored > 0 && `${count(errored)} errored`,
      result.candidate && 'a candidate case, which does not count',
    ]
      .filter(Boolean)
      .join('; '),
    detail: [
      result.objective,
      result.example && `siskin trial show ${result.example}`,
      example?.steps && `${example.trial.reason}\n${stepsAsText(example.steps)}`,
    ]
      .filter(Boolean)
      .join('\n'),
    file: result.location?.built_in === false ? result.location.file : undefined,
    seconds: result.duration_ms / 1000,
  };
}
