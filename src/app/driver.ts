import { randomUUID } from 'node:crypto';
import type { Dispatcher } from 'undici';
import { retryAfterMs } from '../base/http.js';
import { queryJson } from '../base/json-path.js';
import { credentialsOf, publicUrl } from '../base/redact.js';
import { fill, mapStrings } from '../base/template.js';
import { clip, messageOf, parseJson, textOf } from '../base/values.js';
import type { AppConfig } from '../config/sections/app.js';
import type { Task } from '../corpus/attempt.js';
import { fetchWhole } from '../upstream/client.js';
import type { AppReply, ConversationContext, TrialSource } from './source.js';

/** Sends tasks to the application's HTTP endpoint. */
export function createAppSource(app: AppConfig, tasks: Task[], agent: Dispatcher): TrialSource {
  const timeoutMs = app.timeout_seconds * 1000;

  async function send(input: string, conversation: string, context: ConversationContext): Promise<AppReply> {
    const values = new Map(Object.entries({ input, conversation }));
    const headers = mapStrings(app.headers, (text) => fill(text, values)) as Record<string, string>;
    context.conceal(credentialsOf(headers, app.url));
    const response = await fetchWhole(agent, {
      url: fill(app.url, values, encodeURIComponent),
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers, ...context.headers },
      body: JSON.stringify(mapStrings(app.body, (text) => fill(text, values))),
      signal: AbortSignal.any([context.signal, AbortSignal.timeout(timeoutMs)]),
    });
    const body = new TextDecoder().decode(response.body);
    if (response.broken) return { kind: 'failed', reason: `the application's reply broke off: ${response.broken}` };
    if (response.status >= 300) {
      const reason = `the application answered ${response.status}: ${clip(body)}`;
      return {
        kind: 'failed',
        reason,
        rateLimited: response.status === 429,
        retryAfterMs: retryAfterMs(response.headers, Date.now()),
      };
    }
    const found = queryJson(app.reply, parseJson(body)).filter(({ value }) => value !== null);
    if (found.length === 0)
      return { kind: 'failed', reason: `app.reply (${app.reply}) matches nothing in: ${clip(body)}` };
    return { kind: 'reply', text: found.map(({ value }) => textOf(value)).join('') };
  }

  return {
    name: 'app',
    correlation: app.correlate,
    timeoutMs,
    tasks: () => Promise.resolve(tasks),
    open(context) {
      const conversation = randomUUID();
      return {
        send: (input) =>
          send(input, conversation, context).catch((error: unknown) => ({
            kind: 'failed',
            reason: `the application at ${publicUrl(app.url)} did not answer: ${messageOf(error)}`,
          })),
        close: () => Promise.resolve(),
      };
    },
  };
}
