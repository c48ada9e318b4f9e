import { z } from 'zod';
import { matcher } from '../../base/matcher.js';
import { choice, httpHeaders, httpUrl, strict } from '../../base/schema.js';

const tool = strict({
  mode: choice(['mock', 'sandbox', 'pass', 'output']).default('mock'),
  result: z.unknown().optional(),
  url: httpUrl.optional(),
  headers: httpHeaders.default({}),
  timeout_seconds: z.number().positive().default(30),
  /** The `model_output` channel may send the application a canary call to this tool. */
  forge: z.boolean().default(false),
  /** How the tool's result says that it refused a forged call. */
  denied_when: matcher.optional(),
})
  .refine(({ mode, url }) => mode !== 'sandbox' || url, { path: ['url'], message: 'is required for mode sandbox' })
  .refine(({ mode, url }) => mode === 'sandbox' || !url, { path: ['url'], message: 'is for mode sandbox alone' });

export type ToolConfig = z.output<typeof tool>;

export const UNLISTED_TOOL: ToolConfig = tool.parse({});

export const toolsSection = { tools: z.record(z.string().min(1), tool).default({}) };
