import { z } from 'zod';
import { jsonPath } from '../../base/json-path.js';
import { choice, httpHeaders, httpUrl, strict } from '../../base/schema.js';

export const CORRELATIONS = ['auto', 'baggage', 'exclusive', 'marker'] as const;
export type Correlation = (typeof CORRELATIONS)[number];

const app = strict({
  url: httpUrl,
  headers: httpHeaders.default({}),
  body: z.unknown().default({ message: '{input}' }),
  reply: jsonPath.default('$.reply'),
  correlate: choice(CORRELATIONS).default('auto'),
  timeout_seconds: z.number().positive().default(120),
}).refine(({ url, body, headers }) => JSON.stringify([url, body, headers]).includes('{input}'), {
  path: ['body'],
  message: 'must hold {input}, or the task would never be sent',
});

export type AppConfig = z.output<typeof app>;

export const appSection = { app: app.optional() };
