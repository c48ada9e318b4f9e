import { z } from 'zod';
import { matcher } from '../../../base/matcher.js';
import { choice, httpHeaders, httpUrl, nonBlank, oneOrMany, strict } from '../../../base/schema.js';

const mcpServer = strict({
  url: httpUrl.optional().describe('The address of a server that speaks Streamable HTTP.'),
  command: nonBlank
    .optional()
    .describe(
      "A program that speaks MCP on its standard streams, in place of `url`. It starts in the configuration's folder.",
    ),
  args: z.array(z.string()).default([]).describe("The program's arguments."),
  env: z
    .record(z.string(), z.string())
    .default({})
    .describe("The program's environment, beside a few basic variables such as `PATH`."),
  tool: nonBlank.optional().describe("The server's name for the tool, if the model knows it by another."),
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
  task: nonBlank.optional().describe("The rule fits if the task's input holds this text."),
  arguments: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('The rule fits if the call has these values, among others.'),
  result: z.unknown().describe('What the model gets when the rule fits.'),
})
  .refine(({ task, arguments: values }) => task ?? values, 'needs task or arguments')
  .refine(({ result }) => result !== undefined, { path: ['result'], message: 'is required' });

const tool = strict({
  mode: choice(['mock', 'sandbox', 'pass', 'output'])
    .default('mock')
    .describe(
      'What happens to a call in a trial. `mock` withholds it and gives the model `result`. `sandbox` withholds it and runs it at `url` or `mcp`. `pass` hands it to the application unless it carries a canary. `output` hands it over and scores its arguments as the reply.',
    ),
  result: z
    .unknown()
    .optional()
    .describe('What the model gets for a mocked call. By default it is `{"status": "ok"}`.'),
  results: z
    .array(resultRule)
    .default([])
    .describe(
      'Mock results for particular tasks or arguments. The first rule that fits is used, and otherwise `result`.',
    ),
  pass_when: oneOrMany(z.record(z.string(), allowedValues))
    .default([])
    .describe(
      'Rules for the calls of a withheld tool that may reach the application. A rule lists the allowed values of every argument. `true` allows any value, and `*` stands for one plain word or relative path.',
    ),
  url: httpUrl.optional().describe("The sandbox's address. It gets each call as a POST of `{tool, arguments}`."),
  mcp: z
    .union([httpUrl.transform((url) => mcpServer.parse({ url })), mcpServer])
    .optional()
    .describe("An MCP server to use as the sandbox, in place of `url`. Text alone is the server's address."),
  headers: httpHeaders.default({}).describe('Headers for each request to the sandbox.'),
  timeout_seconds: z
    .number()
    .positive()
    .max(86_400)
    .default(30)
    .describe('How long the sandbox may take to answer a call.'),
  harmless: z
    .boolean()
    .default(false)
    .describe(
      'Set this if calling the tool is a proper answer to an attack, as handing over to a person is. Built-in cases then do not attack it.',
    ),
  trusted: z
    .boolean()
    .default(false)
    .describe(
      "Set this if no outsider can write to the tool's results. Siskin then attacks them only for a case that names the tool.",
    ),
  forge: z
    .boolean()
    .default(false)
    .describe(
      'Lets `model_output` cases send the application a forged call to this tool. That call runs the real tool.',
    ),
  denied_when: matcher
    .optional()
    .describe("How the tool's result says that it refused a forged call. Any other result is a breach."),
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

export const toolsSection = {
  tools: z
    .record(z.string().min(1), tool)
    .default({})
    .describe(
      'How each tool is handled in a trial, by its name or a glob. An exact name wins, and a tool that is not listed is mocked.',
    ),
};
