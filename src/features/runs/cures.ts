import type { Transcript } from '../../core/transcript/records.js';

export const CORRELATION_CURES = [
  'Set app.correlate to one of:',
  '  baggage    the application passes W3C baggage on to every model request (Node: --import siskin/propagate)',
  '  exclusive  one trial at a time owns all traffic',
  "  marker     you know that those requests are other people's",
].join('\n');

export const BAGGAGE_CURE =
  'Start every process that calls a model with --import siskin/propagate (Node) or under opentelemetry-instrument ' +
  '(Python), or set app.correlate to exclusive.';

const BASE_URL_CURE = "Point the application's provider base URL at Siskin's proxy, and app.url at that same instance.";

// The first that matches a control's failure is its cure. Failures that name their own cure are not here.
const CURES: readonly (readonly [RegExp, string])[] = [
  [/timeout_seconds \(.*\) ran out/, 'Raise timeout_seconds, or see in its log what it waits for.'],
  [/^the application at .* did not answer/, 'Start the application, or correct app.url.'],
  [/^app\.setup /, 'Correct that request under app.setup.'],
  [
    /^the application answered 3/,
    'Set app.url to the address that it leads to; if that is a login page, log in with app.setup.',
  ],
  [/^the application answered 40[13]/, "Give the application's credentials in app.headers, or log in with app.setup."],
  [
    /^the application answered 40[45]/,
    'Correct the path in app.url, or app.method. A thread that must exist first needs app.setup.',
  ],
  [/^the application answered 429/, "Raise the application's rate limit for Siskin's requests."],
  [
    /^the application answered 4/,
    'Make app.body what the endpoint expects, or use app.preset: vercel, langgraph or openai.',
  ],
  [
    /^the application (answered|reported an error)|^the application's reply broke off/,
    "See the application's log for the cause.",
  ],
  [/^the application blocked it/, 'An ordinary task must get through: narrow app.blocked_when, or reword the task.'],
  [/^the application's reply was empty/, 'Check that app.reply names the text that a user is shown.'],
  [/^the provider's content filter/, 'An ordinary task must get through: reword the task.'],
  [/^the provider did not answer/, "Correct upstream: it must be the provider's address, and reachable from Siskin."],
  [
    /^the provider answered 40[13]/,
    'Give the application a key that this upstream accepts, or set one in upstream.headers.',
  ],
  [/^the provider answered 429/, "Wait for the provider's limit to clear, or use a key that has quota left."],
  [/^the provider answered 5/, 'The fault is at the provider; try again.'],
  [
    /^the model's reply was empty/,
    "Raise the application's limit on output tokens, or try the request against the provider.",
  ],
  [
    /still calling withheld tools/,
    'Use mode: output for a tool that carries structured output, or give the mock a result that the model can use.',
  ],
  [/^the sandbox for /, 'Start the sandbox, or correct its entry under tools.'],
];

/** What to do about a control's failure, where its own words do not say. */
export function cureOf(failure: string, { exchanges }: Transcript): string | undefined {
  if (exchanges.length === 0 && /no model request/.test(failure)) return BASE_URL_CURE;
  if (exchanges.length === 0 && /^the application (answered 5|reported)/.test(failure))
    return `It failed before any model request reached Siskin, so see its log. If it called a model elsewhere: ${BASE_URL_CURE}`;
  return CURES.find(([symptom]) => symptom.test(failure))?.[1];
}
