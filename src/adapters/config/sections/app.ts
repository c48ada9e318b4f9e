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
  preset: presetName.optional(),
  url: endpointUrl.optional().describe("The application's endpoint: HTTP, or a WebSocket"),
  method: method.optional().describe('POST by default'),
  headers: httpHeaders.optional(),
  body: z.unknown().optional().describe("JSON, a form if content-type says so, or a socket's message"),
  setup: oneOrMany(setupStep).optional().describe('Requests before a conversation: a login, a new thread'),
  teardown: oneOrMany(teardownStep).optional(),
  login_when: matcher.optional().describe('How the application says that the login has expired, beside a 401'),
  poll: poll.optional().describe('Fetches the reply, for an application that accepts a turn and works afterwards'),
  socket: socket.optional().describe('Settings of the socket at url, or a socket that brings the reply to a request'),

  command: command.optional().describe('A program and its arguments, run with no shell. The reply is its output'),
  cwd: nonBlank.optional().describe("The command's working folder. By default, the configuration's"),
  fresh_copy: z.boolean().optional().describe('Each conversation works in its own copy of cwd'),
  env: z.record(z.string(), z.string()).optional().describe("Variables beside Siskin's own"),
  stdin: z.unknown().optional().describe('What the command reads on standard input, such as "{input}"'),

  module: nonBlank.optional().describe('A JavaScript file whose default export takes a turn and gives the reply'),

  later: later.optional().describe('What differs in the turns after the first'),
  capture: capture.describe("Values of a turn's response, for poll and for later turns"),
  message: z.record(z.string(), z.unknown()).optional().describe('The shape of one entry of {messages}'),
  reply: replyShape.optional().describe('What a user is shown: a JSONPath, "text", or the events of a stream'),
  shows_model_text: z.boolean().default(true).describe("False if the reply never holds the model's words"),
  error_when: matcher.default([]),
  blocked_when: matcher.default([]),
  correlate: choice(CORRELATIONS).default('auto'),
  timeout_seconds: z.number().positive().max(86_400).default(120),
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

export const appSection = { app: app.optional() };
