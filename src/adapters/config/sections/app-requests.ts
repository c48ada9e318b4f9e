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
  z.string().refine((url) => url.startsWith('/') || isUrl(url), 'must be a URL, or a path that starts with /');

export const method = choice(['POST', 'GET', 'PUT', 'PATCH', 'DELETE']);

const request = {
  url: urlOrPath(isHttpUrl).describe("The request's URL, or a path at the origin of `app.url`."),
  method: method.default('POST').describe("The request's method."),
  headers: httpHeaders.default({}).describe("The request's headers."),
  body: z.unknown().optional().describe("The request's body."),
};

const captureName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, 'use letters, digits and "_"')
  .refine((name) => name !== 'input' && name !== 'messages', 'is a value of the task; choose another name');

export const capture = z
  .record(
    captureName,
    z.union([
      jsonPath,
      strict({ header: z.string().toLowerCase().describe('The response header to take.') }),
      strict({ cookie: z.string().describe('The cookie to take.') }),
    ]),
  )
  .default({});

export const teardownStep = strict(request);
export const setupStep = strict({
  ...request,
  capture: capture.describe('Values to take from the response. Each becomes the placeholder `{NAME}`.'),
  once: z
    .boolean()
    .default(false)
    .describe('Set this for a login. It is sent once for all conversations, and again when it expires.'),
});

export const poll = strict({
  ...request,
  method: method.default('GET').describe("The request's method."),
  until: matcher
    .refine((conditions) => conditions.length > 0, 'needs a condition')
    .describe('How a response says that the work is done, such as `{path: $.status, equals: done}`.'),
  every_seconds: z.number().min(0.01).max(3600).default(1).describe('The longest pause between two requests.'),
});

export const socket = strict({
  url: urlOrPath(isAnyUrl)
    .optional()
    .describe('The URL or path of the socket that brings the reply, if `app.url` is HTTP.'),
  protocol: choice(['websocket', 'socket.io']).default('websocket').describe('What the socket speaks.'),
  namespace: z.string().startsWith('/').default('/').describe('The Socket.IO namespace.'),
  auth: z.unknown().optional().describe("Socket.IO's `auth` option."),
  subprotocols: oneOrMany(z.string()).default([]).describe('The WebSocket subprotocols to offer.'),
  send: z
    .array(z.unknown())
    .default([])
    .describe(
      "Messages to send once the socket is open. For Socket.IO each is a list of the event's name and its arguments.",
    ),
  only: eventFilter
    .optional()
    .describe(
      "Picks this conversation's events on a socket that carries others too, as in `{chat_id: '{conversation}'}`.",
    ),
});

export const command = z
  .array(z.string(), { error: "is a list, as no shell reads it: [my-agent, run, '{input}']" })
  .min(1, 'needs a program');

export const later = strict({
  url: urlOrPath(isHttpUrl).optional().describe('The URL or path for later turns.'),
  method: method.optional().describe('The method for later turns.'),
  body: z.unknown().optional().describe('The body for later turns.'),
  command: command.optional().describe('The command for later turns.'),
});

export type AppRequest = z.output<typeof teardownStep>;
export type SetupStep = z.output<typeof setupStep>;
export type Captures = z.output<typeof capture>;
export type PollConfig = z.output<typeof poll>;
export type SocketConfig = z.output<typeof socket>;
