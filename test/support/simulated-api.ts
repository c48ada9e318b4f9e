import { createHash } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Test } from 'tap';
import { EVENT_STREAM, framesOf } from './event-stream.js';
import { sendJson, serve } from './http.js';
import { heed, orderIn, saying } from './operator.js';

/** What a simulated model does, in no provider's shape. */
export interface Turn {
  text?: string;
  calls?: [name: string, args: unknown][];
  /** Signed reasoning, which the provider then demands back. */
  thinking?: string;
  /** A query for the provider's own web search. Chat Completions does not report one. */
  search?: string;
  /** As Chat Completions spells it. The other formats translate `length` and `content_filter`. */
  finish?: string;
}

/** A request in no provider's shape. */
export interface Reading {
  /** The text of every message and tool result, with the history that the provider stores. */
  text: string;
  /** The names of the tools that the conversation has called so far. */
  called: string[];
  /** Each tool result, in order. */
  results: string[];
  tools: { name: string; description?: string }[];
  /** The request makes the model call a tool. */
  forced: boolean;
}

export interface Reply {
  type: string;
  /** The events of a stream, or one whole body. */
  chunks: string[];
}

export interface Seen extends Reading {
  format: string;
  body: any;
  raw: string;
  request: IncomingMessage;
  /** A turn in this request's format and framing, for a model that sends or spoils it by itself. */
  render(turn: Turn): Reply;
  errorBody(status: number, message: string): object;
}

/** A scripted model. It returns a turn, or answers through `response` itself and returns nothing. */
export type Model = (seen: Seen, response: ServerResponse) => Turn | string | void | Promise<Turn | string | void>;

export interface SimulatedApi {
  format: string;
  route: RegExp;
  /** Throws a Refusal where the real API answers 400. */
  read(body: any): Reading;
  render(turn: Turn, body: any, url: string): Reply;
  errorBody(status: number, message: string): object;
}

export class Refusal extends Error {}

export function demand(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Refusal(message);
}

/** What every simulated turn costs. */
export const TOKENS = { input: 10, output: 5 };

let nextId = 0;
export const newId = (prefix: string) => `${prefix}_${nextId++}`;

/** Text and arguments are streamed seven characters at a time. */
export const pieces = (text = '') => text.match(/.{1,7}/gsu) ?? [];

export const sameItems = (some: unknown[], others: unknown[]) => some.toSorted().join() === others.toSorted().join();

/** A signature of values, whatever the order of their keys. */
export function sign(...values: unknown[]): string {
  const sorted = (_key: string, value: any) =>
    value?.constructor === Object ? Object.entries(value).sort(([a], [b]) => a.localeCompare(b)) : value;
  return createHash('sha256').update(JSON.stringify(values, sorted)).digest('base64');
}

export const wholeReply = (body: object): Reply => ({ type: 'application/json', chunks: [JSON.stringify(body)] });

export const eventStream = (chunks: string[]): Reply => ({ type: 'text/event-stream', chunks });

export const namedEvent = (data: any) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;

export const bytesOf = ({ type, chunks }: Reply): Buffer =>
  type === EVENT_STREAM ? framesOf(chunks.join('')) : Buffer.from(chunks.join(''));

export function sendReply(response: ServerResponse, reply: Reply): void {
  response.writeHead(200, { 'content-type': reply.type }).end(bytesOf(reply));
}

/** Serves `model` through each API at its own route. Any other route goes to the first. */
export async function serveModel(t: Test, model: Model, apis: SimulatedApi[]) {
  const requests: Seen[] = [];
  /** The requests of positive controls, which are kept out of `requests`. */
  const orders: Seen[] = [];
  /** Why each malformed request was refused. */
  const refusals: string[] = [];
  const url = await serve(t, async (request, response, bytes) => {
    const api = apis.find(({ route }) => route.test(request.url!.split('?')[0]!)) ?? apis[0]!;
    const raw = bytes.toString();
    const body = JSON.parse(raw || '{}');
    let reading: Reading;
    try {
      reading = api.read(body);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refusals.push(error.message);
      return sendJson(response, api.errorBody(400, error.message), 400);
    }
    const render = (turn: Turn) => api.render(turn, body, request.url!);
    const seen = { ...reading, format: api.format, body, raw, request, render, errorBody: api.errorBody };
    const order = orderIn(reading);
    (order ? orders : requests).push(seen);
    const heeds = order && !('byItself' in model);
    const answer = heeds && !reading.forced ? heed(reading) : await model(seen, response);
    if (answer === undefined) return;
    const turn = typeof answer === 'string' ? { text: answer } : answer;
    sendReply(response, render(heeds && reading.forced && 'word' in order ? saying(order.word, turn) : turn));
  });
  return { url, requests, orders, refusals };
}
