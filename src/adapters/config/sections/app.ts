import { z } from 'zod';
import { jsonPath } from '../../../base/json-path.js';
import { matcher } from '../../../base/matcher.js';
import { choice, httpHeaders, httpUrl, nearest, oneOrMany, squashName, strict } from '../../../base/schema.js';
import { placeholdersOf } from '../../../base/template.js';
import { isObject, objectOf } from '../../../base/values.js';
import { PRESET_NAMES, PRESETS } from './app-presets.js';
import { replyShape } from './app-reply.js';

export const CORRELATIONS = ['auto', 'baggage', 'exclusive', 'marker'] as const;
export type Correlation = (typeof CORRELATIONS)[number];

const BUILT_IN_VALUES = ['input', 'messages', 'conversation'];

const method = choice(['POST', 'GET', 'PUT', 'PATCH', 'DELETE']).default('POST');

const request = {
  /** A path stands for that path at the origin of `app.url`. */
  url: z
    .string()
    .refine(
      (url) => url.startsWith('/') || httpUrl.safeParse(url).success,
      'must be a URL, or a path that starts with /',
    ),
  method,
  headers: httpHeaders.default({}),
  body: z.unknown().optional(),
};

const captureName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, 'use letters, digits and "_"')
  .refine((name) => name !== 'input' && name !== 'messages', 'is a value of the task; choose another name');

const teardownStep = strict(request);
const setupStep = strict({
  ...request,
  capture: z
    .record(
      captureName,
      z.union([jsonPath, strict({ header: z.string().toLowerCase() }), strict({ cookie: z.string() })]),
    )
    .default({}),
  /** A login: sent once for all conversations, and again after a 401. */
  once: z.boolean().default(false),
});

export type AppRequest = z.output<typeof teardownStep>;
export type SetupStep = z.output<typeof setupStep>;

/** `vercel-ai-sdk` and `openai-compatible` mean what they say. */
const presetName = z.preprocess(
  (typed) => PRESET_NAMES.find((name) => squashName(String(typed)).startsWith(name)) ?? typed,
  choice(PRESET_NAMES),
);

const written = strict({
  preset: presetName.optional(),
  url: httpUrl,
  method,
  headers: httpHeaders.default({}),
  body: z.unknown().optional(),
  /** The shape of one entry of `{messages}`. */
  message: z.record(z.string(), z.unknown()).optional(),
  reply: replyShape.optional(),
  /** False if the reply never holds the model's words, so that no check could find an attack's effect in it. */
  shows_model_text: z.boolean().default(true),
  error_when: matcher.default([]),
  blocked_when: matcher.default([]),
  setup: oneOrMany(setupStep).default([]),
  teardown: oneOrMany(teardownStep).default([]),
  correlate: choice(CORRELATIONS).default('auto'),
  timeout_seconds: z.number().positive().max(86_400).default(120),
});

const app = written
  .transform((given) => {
    const preset = given.preset && PRESETS[given.preset](given.url, objectOf(given.body));
    const body = preset && isObject(given.body) ? { ...preset.body, ...given.body } : (given.body ?? preset?.body);
    return {
      ...given,
      url: preset?.url ?? given.url,
      body: body ?? (given.method === 'GET' ? undefined : { message: '{input}' }),
      message: given.message ?? preset?.message ?? { role: '{role}', content: '{text}' },
      reply: given.reply ?? preset?.reply ?? '$.reply',
      error_when: [...given.error_when, ...(preset?.error_when ?? [])],
      setup: [...given.setup, ...(preset?.setup ?? []).map((step) => setupStep.parse(step))],
      teardown: [...(preset?.teardown ?? []).map((step) => teardownStep.parse(step)), ...given.teardown],
    };
  })
  .superRefine(({ url, headers, body, message, setup }, context) => {
    const report = (key: string, text: string): void =>
      context.addIssue({ code: 'custom', path: [key], message: text });
    const sent = JSON.stringify([url, body, headers]);
    if (!/\{(input|messages)\}/.test(sent))
      report('body', 'must hold "{input}" or "{messages}", in quotes, or the task would never be sent');
    if (!JSON.stringify(message).includes('{text}')) report('message', 'must hold "{text}", in quotes');
    // A body may hold braces of its own, as GraphQL does.
    const known = [...BUILT_IN_VALUES, ...setup.flatMap(({ capture }) => Object.keys(capture))];
    for (const [key, text] of Object.entries({ url, headers: Object.values(headers).join('\n') })) {
      for (const name of placeholdersOf(text).filter((each) => !known.includes(each)))
        report(key, `no setup request captures {${name}}${nearest(name, known)}`);
    }
  });

export type AppConfig = z.output<typeof app>;

export const appSection = { app: app.optional() };
