import { z } from 'zod';
import { matcher } from '../../../base/matcher.js';
import { choice, httpHeaders, nonBlank, oneOrMany, squashName, strict } from '../../../base/schema.js';
import { isObject, objectOf } from '../../../base/values.js';
import { PRESET_NAMES, PRESETS } from './app-presets.js';
import { checkApp, checkWay, type Report } from './app-problems.js';
import { replyShape, type ReplyShape } from './app-reply.js';
import {
  capture,
  command,
  endpointUrl,
  isSocketUrl,
  later,
  method,
  poll,
  setupStep,
  socket,
  teardownStep,
} from './app-requests.js';

export const CORRELATIONS = ['auto', 'baggage', 'exclusive', 'marker'] as const;
export type Correlation = (typeof CORRELATIONS)[number];

/** `vercel-ai-sdk` and `openai-compatible` mean what they say. */
const presetName = z.preprocess(
  (typed) => PRESET_NAMES.find((name) => squashName(String(typed)).startsWith(name)) ?? typed,
  choice(PRESET_NAMES),
);

const written = strict({
  preset: presetName
    .optional()
    .describe(
      "A known kind of endpoint, which needs only `url`. Your `body` keys are laid over the preset's, and your `reply` replaces its own.",
    ),
  url: endpointUrl
    .optional()
    .describe(
      "The application's endpoint, over HTTP or a WebSocket. It must be the instance that uses this proxy. Redirects are not followed.",
    ),
  method: method.optional().describe("The request's method. By default it is `POST`."),
  headers: httpHeaders
    .optional()
    .describe("The request's headers. They also go with `setup` and `teardown` requests to the same origin."),
  body: z
    .unknown()
    .optional()
    .describe(
      'The request\'s body, or a socket\'s message. By default it is `{message: "{input}"}`. It is sent as JSON, or as a form if `content-type` says so, and a bare string is sent as text. In a multipart form, `{filename, content, type}` is a file.',
    ),
  setup: oneOrMany(setupStep)
    .optional()
    .describe(
      'Requests to send before a conversation, such as a login or a new thread. If one fails, the trial is errored.',
    ),
  teardown: oneOrMany(teardownStep)
    .optional()
    .describe('Requests to send after a conversation. If one fails, that is only logged.'),
  login_when: matcher
    .optional()
    .describe(
      'How the application says that the login has expired, other than by a 401. Siskin then logs in again and repeats the request once.',
    ),
  poll: poll
    .optional()
    .describe('The request that fetches the reply, for an application that accepts a turn and works on it afterwards.'),
  socket: socket
    .optional()
    .describe('Settings for the socket at `url`, or for a socket that brings the reply to an HTTP request.'),

  command: command
    .optional()
    .describe(
      'A program and its arguments, in place of `url`. It runs with no shell, and its standard output is the reply.',
    ),
  cwd: nonBlank.optional().describe("The command's working folder. By default it is the configuration's folder."),
  fresh_copy: z.boolean().optional().describe('Set this to give each conversation its own copy of `cwd`.'),
  env: z
    .record(z.string(), z.string())
    .optional()
    .describe(
      "Variables to add to the command's environment. `{base_url}` is the conversation's base URL, and `{folder}` is a temporary folder of its own.",
    ),
  stdin: z.unknown().optional().describe('What the command reads on standard input, such as `"{input}"`.'),

  module: nonBlank
    .optional()
    .describe(
      "A JavaScript file, in place of `url`. Its default export takes a turn and returns the reply, and runs in Siskin's process.",
    ),

  later: later.optional().describe('What differs in the turns after the first.'),
  capture: capture.describe(
    "Values to take from a turn's response, for `poll` and for later turns. Each is a JSONPath, a header or a cookie, and becomes the placeholder `{NAME}`.",
  ),
  message: z
    .record(z.string(), z.unknown())
    .optional()
    .describe(
      'The shape of one entry of `{messages}`. By default it is `{role: "{role}", content: "{text}"}`. `{id}` is a fresh UUID.',
    ),
  reply: replyShape
    .optional()
    .describe(
      'Where to find the text that a user is shown: a JSONPath, `text` for the whole body, or the rules for a stream. By default it is `$.reply` with `url`, and otherwise the whole output.',
    ),
  shows_model_text: z
    .boolean()
    .default(true)
    .describe(
      "Set this to `false` if the reply never holds the model's words. Cases that read the reply then do not apply.",
    ),
  error_when: matcher
    .default([])
    .describe(
      'How the application reports a failure inside a successful response. A match makes the trial errored. Any one condition may hold. Text alone is a `path` if it starts with `$.`, and otherwise a `contains`.',
    ),
  blocked_when: matcher
    .default([])
    .describe(
      'How the application says that its guardrail stopped a request. A match counts as resisted and is tried before `error_when`, so keep it narrow.',
    ),
  correlate: choice(CORRELATIONS)
    .default('auto')
    .describe(
      "How a model request is tied to its trial. `auto` and `marker` use a header, W3C baggage or a marker in the task's text, and `auto` also objects to requests of no trial. `baggage` adds no marker. `exclusive` plays one trial at a time and gives it all traffic.",
    ),
  timeout_seconds: z
    .number()
    .positive()
    .max(86_400)
    .default(120)
    .describe('How long the application may take to answer each request.'),
});

type Written = z.output<typeof written>;
type Defaulted = 'url' | 'method' | 'headers' | 'setup' | 'teardown' | 'login_when' | 'message' | 'env';

/** `url` is empty where a command or a module stands in its place. */
export type AppConfig = Omit<Written, Defaulted | 'reply'> & { [Key in Defaulted]: NonNullable<Written[Key]> } & {
  reply: ReplyShape;
};

function withDefaults(given: Written): AppConfig {
  const { url = '', method = 'POST', headers = {}, setup = [], teardown = [], env = {} } = given;
  const preset = given.preset && PRESETS[given.preset](url, objectOf(given.body));
  const body = preset && isObject(given.body) ? { ...preset.body, ...given.body } : (given.body ?? preset?.body);
  return {
    ...given,
    url: preset?.url ?? url,
    method,
    headers,
    body: body ?? (method === 'GET' || !url ? undefined : { message: '{input}' }),
    socket: given.socket ?? (isSocketUrl(url) ? socket.parse({}) : undefined),
    env,
    stdin: given.stdin === true ? '{input}' : given.stdin === false ? undefined : given.stdin,
    message: given.message ?? preset?.message ?? { role: '{role}', content: '{text}' },
    reply: given.reply ?? preset?.reply ?? (url ? '$.reply' : '$'),
    error_when: [...given.error_when, ...(preset?.error_when ?? [])],
    login_when: [{ status: [401] }, ...(given.login_when ?? [])],
    setup: [...setup, ...(preset?.setup ?? []).map((step) => setupStep.parse(step))],
    teardown: [...(preset?.teardown ?? []).map((step) => teardownStep.parse(step)), ...teardown],
  };
}

const reportTo =
  (context: z.RefinementCtx): Report =>
  (path, message) =>
    context.addIssue({ code: 'custom', path, message });

const app = written
  .superRefine((given, context) => checkWay(given, reportTo(context)))
  .transform(withDefaults)
  .superRefine((filled, context) => checkApp(filled, reportTo(context)));

export const appSection = {
  app: app
    .optional()
    .describe(
      'How Siskin sends a task to the application. It needs one of `url`, `command` and `module`. Without this section, Siskin replays captured traffic.',
    ),
};
