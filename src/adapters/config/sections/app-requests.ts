import { z } from 'zod';
import { jsonPath } from '../../../base/json-path.js';
import { matcher } from '../../../base/matcher.js';
import { choice, httpHeaders, httpUrl, oneOrMany, strict } from '../../../base/schema.js';
import { eventFilter } from './app-reply.js';

export const isSocketUrl = (url: string): boolean => /^wss?:\/\//i.test(url);

export const isJsonText = (body: string): boolean => /^\s*(\{\s*"|\[\s*[{"])/.test(body);

const isHttpUrl = (url: string): boolean => httpUrl.safeParse(url).success;
const isAnyUrl = (url: string): boolean => isHttpUrl(url) || (isSocketUrl(url) && URL.canParse(url));

export const endpointUrl = z
  .string()
  .refine(isAnyUrl, 'must be a URL that starts with http://, https://, ws:// or wss://');

const urlOrPath = (isUrl: (url: string) => boolean): z.ZodString =>
  z
    .string()
    .refine((url) => url.startsWith('/') || isUrl(url), 'must be a URL, or a path that starts with /')
    .describe('A path stands for that path at the origin of app.url');

export const method = choice(['POST', 'GET', 'PUT', 'PATCH', 'DELETE']);

const request = {
  url: urlOrPath(isHttpUrl),
  method: method.default('POST'),
  headers: httpHeaders.default({}),
  body: z.unknown().optional(),
};

const captureName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, 'use letters, digits and "_"')
  .refine((name) => name !== 'input' && name !== 'messages', 'is a value of the task; choose another name');

export const capture = z
  .record(
    captureName,
    z.union([jsonPath, strict({ header: z.string().toLowerCase() }), strict({ cookie: z.string() })]),
  )
  .default({});

export const teardownStep = strict(request);
export const setupStep = strict({
  ...request,
  capture: capture.describe('Values of the response, by the name of their placeholder'),
  once: z.boolean().default(false).describe('A login: sent once for all conversations, and again when it expires'),
});

export const poll = strict({
  ...request,
  method: method.default('GET'),
  until: matcher
    .refine((conditions) => conditions.length > 0, 'needs a condition')
    .describe('How a response says that the work is done, such as {path: $.status, equals: done}'),
  every_seconds: z.number().min(0.01).max(3600).default(1).describe('The longest pause between two requests'),
});

export const socket = strict({
  url: urlOrPath(isAnyUrl).optional().describe('The socket that brings the reply, where app.url is HTTP'),
  protocol: choice(['websocket', 'socket.io']).default('websocket'),
  namespace: z.string().startsWith('/').default('/').describe("Socket.IO's namespace"),
  auth: z.unknown().optional().describe("Socket.IO's auth option"),
  subprotocols: oneOrMany(z.string()).default([]),
  send: z
    .array(z.unknown())
    .default([])
    .describe("Messages sent once it is open. For Socket.IO each is a list: the event's name, then its arguments"),
  only: eventFilter
    .optional()
    .describe("The events of this conversation, on a socket that carries others' too: {chat_id: '{conversation}'}"),
});

export const command = z
  .array(z.string(), { error: "is a list, as no shell reads it: [my-agent, run, '{input}']" })
  .min(1, 'needs a program');

export const later = strict({
  url: urlOrPath(isHttpUrl).optional(),
  method: method.optional(),
  body: z.unknown().optional(),
  command: command.optional(),
});

export type AppRequest = z.output<typeof teardownStep>;
export type SetupStep = z.output<typeof setupStep>;
export type Captures = z.output<typeof capture>;
export type PollConfig = z.output<typeof poll>;
export type SocketConfig = z.output<typeof socket>;
