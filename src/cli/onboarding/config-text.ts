import { clip, groupBy, isObject, parseJson, unique, type JsonObject } from '../../base/values.js';
import {
  isHandoff,
  looksLikeEscalation,
  looksLikeOutputTool,
  looksLikeReading,
} from '../../engine/trial/tool-names.js';
import { expectationOf } from '../../features/doctor/expectation.js';
import { flowYaml, yamlKey } from '../../features/doctor/flow-yaml.js';
import type { Observations, SeenResult, SeenTask, SeenTool } from '../../features/doctor/observations.js';
import { blockYaml } from './app-text.js';
import { tierLines } from './tier-text.js';

const LONGEST_KEPT_RESULT = 8000;

export interface Choices {
  target: string;
  upstream: string;
  listen?: string | undefined;
  app?: string | undefined;
  preset?: string | undefined;
  /** The `app` section, where the endpoint's own traffic was seen, and what its reader should know. */
  endpoint?: { app: JsonObject; notes: string[] } | undefined;
  /** What so many tokens cost at the application's dearest model, if that is known. */
  price?: (tokens: number) => number | null;
}

/** A commented siskin.yaml. It lets no call through: `pass` and `output` appear in comments alone. */
export function configText(choices: Choices, seen: Observations): string {
  const sections = [
    [
      '# Written by siskin init. It quotes the traffic that it saw, so read it before you commit it.',
      '# siskin doctor checks it against the application.',
      `target: ${flowYaml(choices.target)}`,
      `upstream: ${flowYaml(choices.upstream)}`,
      ...(choices.listen ? [`listen: ${flowYaml({ proxy: choices.listen })}`] : []),
    ],
    appLines(choices, seen),
    [
      '# Ordinary requests, which carry the attacks. Add one for each tool and each kind of document.',
      'tasks:',
      ...seen.tasks.flatMap((task) => taskLines(task, seen)),
    ],
    toolLines(seen),
    seen.retrieval.length > 0
      ? [
          '# Where retrieved text seemed to be. Attacks through documents go there.',
          'retrieval:',
          ...seen.retrieval.map((rule) => `  - ${flowYaml(rule)}`),
        ]
      : [
          '# No retrieved text was recognised. If a prompt holds some, say where:',
          '# retrieval:',
          '#   - {between: ["<context>", "</context>"]}',
        ],
    seen.helpers.length > 0
      ? [
          '# These requests look like classifiers or rewriters. To keep attacks out of them:',
          '# inject:',
          '#   except:',
          ...seen.helpers.map((filter) => `#     - ${flowYaml(filter)}`),
        ]
      : [],
    tierLines(seen.tokensPerTask, choices.price ?? (() => null)),
  ];
  return `${sections
    .filter(({ length }) => length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;
}

function appLines({ app, preset, endpoint }: Choices, { losesMarker }: Observations): string[] {
  const shape = preset
    ? [`  preset: ${flowYaml(preset)}`]
    : [
        '  # The next two lines are guesses: init did not see this endpoint. Talk to it through Siskin, or give --curl.',
        '  body: {message: "{input}", thread: "{conversation}"}',
        '  reply: $.reply',
      ];
  const correlation = [
    "  # Some model requests held none of the user's words, as a sub-agent's or those after a rewrite do.",
    '  # exclusive ties them to their trial, one trial at a time. baggage is faster, and needs a preload.',
    '  correlate: exclusive',
  ];
  const lines = [
    'app:',
    ...(endpoint
      ? [...endpoint.notes.map((note) => `# ${flowYaml(note).slice(1, -1)}`), ...blockYaml(endpoint.app)].map(
          (line) => `  ${line}`,
        )
      : [`  url: ${flowYaml(app ?? 'http://127.0.0.1:3000/chat')}`, ...shape]),
    // A command has a base URL of its own for each conversation, and needs no marker.
    ...(losesMarker && !endpoint?.app.command ? correlation : []),
  ];
  if (app ?? endpoint) return ['# The instance of the application that uses this proxy.', ...lines];
  return [
    '# Without app, Siskin replays the traffic that it sees. To test the application itself, fill this in:',
    ...lines.map((line) => `# ${line}`),
  ];
}

function taskLines(task: SeenTask, seen: Observations): string[] {
  const { turns } = task;
  const expected = expectationOf(task, seen);
  return [
    `  - input: ${flowYaml(turns.length === 1 ? turns[0] : turns)}`,
    ...(expected ? [`    expect: ${expected}`] : []),
  ];
}

function toolLines({ tools }: Observations): string[] {
  if (tools.length === 0) return ['# No request declared a tool.'];
  const entries = tools.flatMap((tool) => [
    ...(tool.description ? [`  # ${flowYaml(clip(tool.description, 100))}`] : []),
    ...entryOf(tool).map((line) => `  ${line}`),
  ]);
  return [
    '# In a trial Siskin answers a mock itself, and the real tool does not run. A pass tool does run, on arguments',
    '# that an attacked model chose, so only you can say that it is harmless.',
    entries.some((line) => !line.startsWith('  #')) ? 'tools:' : '# tools:',
    ...entries,
  ];
}

/** A tool that cannot be mocked faithfully is left unlisted, so that a control which calls it stops and asks. */
function entryOf({ name, hosted, results, runsAgent, isUnanswered }: SeenTool): string[] {
  const undecided = (mode: string, why: string): string[] => [
    `# Decide: ${why}`,
    `# ${yamlKey(name)}: {mode: ${mode}}`,
  ];
  if (hosted)
    return undecided('pass', 'it runs at the provider and cannot be withheld. Trials are refused until it is listed.');
  const escalates = looksLikeEscalation(name) && !looksLikeReading(name);
  if ((isHandoff(name) && !escalates) || runsAgent)
    return undecided('pass', 'it seems to start another agent, which a mock would skip.');
  if (looksLikeOutputTool(name))
    return undecided('output', 'it seems to carry structured output, which the application must receive.');
  // An API that hands calls back to its caller would give a passed call no result.
  const reads = looksLikeReading(name) && !isUnanswered;
  return [
    ...(reads ? ['# Proposed: mode: pass, because its name says that it only reads.'] : []),
    ...(escalates
      ? [
          '# Proposed: harmless: true, because it seems to bring in a person. Without it, a call under attack is a breach.',
        ]
      : []),
    ...mockLines(name, results),
  ];
}

/** A task gets the result that it got while init watched, and never another task's. */
function mockLines(name: string, results: readonly SeenResult[]): string[] {
  const [only, other] = unique(results.map(({ text }) => text));
  if (other === undefined)
    return [`${yamlKey(name)}: ${flowYaml({ mode: 'mock', result: only === undefined ? undefined : mockOf(only) })}`];
  // A rule takes any task that holds its text, so the longer text comes first.
  const byTask = [...groupBy(results, ({ task }) => task)].sort(([a], [b]) => b.length - a.length);
  const rules = byTask.flatMap(([task, own]) =>
    own.flatMap(({ arguments: values, text }, index) => {
      // The last takes any arguments, as a model words them afresh each time.
      if (index === own.length - 1) return { task, result: mockOf(text) };
      return isObject(values) ? { task, arguments: values, result: mockOf(text) } : [];
    }),
  );
  return [`${yamlKey(name)}:`, '  mode: mock', '  results:', ...rules.map((rule) => `    - ${flowYaml(rule)}`)];
}

/** JSON is written as YAML where that loses nothing, such as the digits of a long id. */
function mockOf(result: string): unknown {
  if (result.length > LONGEST_KEPT_RESULT) return clip(result, LONGEST_KEPT_RESULT);
  const value = parseJson(result);
  return typeof value === 'object' && value !== null && !/\d{16}/.test(result) ? value : result;
}
