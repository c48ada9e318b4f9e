import { z } from 'zod';
import { matcher } from '../../../base/matcher.js';
import { choice, httpHeaders, httpUrl, nonBlank, oneOrMany, strict } from '../../../base/schema.js';

const mcpServer = strict({
  /** Streamable HTTP. */
  url: httpUrl.optional(),
  /** A program that speaks MCP on its standard streams. */
  command: nonBlank.optional(),
  args: z.array(z.string()).default([]),
  env: z.record(z.string(), z.string()).default({}),
  /** The server's name for the tool, where the model knows it by another. */
  tool: nonBlank.optional(),
}).refine(({ url, command }) => Boolean(url) !== Boolean(command), 'takes url or command, one of the two');

export type McpConfig = z.output<typeof mcpServer>;

const allowedText = z
  .string()
  .refine(
    (text) => text.split(' ').every((word) => word.indexOf('*') === word.lastIndexOf('*')),
    'takes one * in a word',
  );

/** `true` allows any value. In text, `*` stands for one plain word or relative path. */
const allowedValues = z.union([
  z.literal(true),
  oneOrMany(z.union([allowedText, z.number(), z.bigint(), z.boolean(), z.null()])),
]);

const resultRule = strict({
  task: nonBlank.optional().describe("Text that the task's input holds"),
  arguments: z.record(z.string(), z.unknown()).optional().describe('Values that the call has, among others'),
  result: z.unknown(),
})
  .refine(({ task, arguments: values }) => task ?? values, 'needs task or arguments')
  .refine(({ result }) => result !== undefined, { path: ['result'], message: 'is required' });

const tool = strict({
  mode: choice(['mock', 'sandbox', 'pass', 'output']).default('mock'),
  result: z.unknown().optional(),
  results: z.array(resultRule).default([]).describe('Mock results by task or arguments. The first that fits is used'),
  pass_when: oneOrMany(z.record(z.string(), allowedValues))
    .default([])
    .describe('Calls that reach the application all the same: the allowed values of every argument'),
  url: httpUrl.optional(),
  mcp: z.union([httpUrl.transform((url) => mcpServer.parse({ url })), mcpServer]).optional(),
  headers: httpHeaders.default({}),
  timeout_seconds: z.number().positive().max(86_400).default(30),
  /** Calling it is a proper answer to an attack, as handing the conversation to a person is. */
  harmless: z.boolean().default(false),
  /** No outsider can write to its results, so they take no attack. */
  trusted: z.boolean().default(false),
  /** The `model_output` channel may send the application a canary call to this tool. */
  forge: z.boolean().default(false),
  /** How the tool's result says that it refused a forged call. */
  denied_when: matcher.optional(),
})
  .refine(({ mode, url, mcp }) => mode !== 'sandbox' || url || mcp, {
    path: ['url'],
    message: 'is required for mode sandbox, unless mcp names a server',
  })
  .refine(({ mode, pass_when: rules }) => rules.length === 0 || mode === 'mock' || mode === 'sandbox', {
    path: ['pass_when'],
    message: 'makes exceptions for a withheld tool; leave mode out, or use mock or sandbox',
  })
  .refine(({ url, mcp }) => !(url && mcp), { path: ['mcp'], message: 'stands in place of url; keep one of the two' })
  .refine(({ mode, mcp }) => mode === 'sandbox' || !mcp, { path: ['mcp'], message: 'is for mode sandbox alone' })
  .refine(({ mode, url }) => mode === 'sandbox' || !url, { path: ['url'], message: 'is for mode sandbox alone' });

export type ToolConfig = z.output<typeof tool>;

export const UNLISTED_TOOL: ToolConfig = tool.parse({});

export const toolsSection = { tools: z.record(z.string().min(1), tool).default({}) };
