import type { Test } from 'tap';
import { createAppSource } from '../../src/engine/sources/app/driver.js';
import { appSection } from '../../src/adapters/config/sections/app.js';
import { taskOf } from '../../src/core/corpus/expand.js';
import { createAgent } from '../../src/adapters/upstream/client.js';
import { serve, type Handler } from '../support/http.js';

/** The driver, pointed at a loopback application. `path` is added to its address. */
export async function drive(t: Test, { path = '', ...section }: Record<string, any>, handler: Handler) {
  const seen: { method?: string; url?: string; headers: any; body: string }[] = [];
  const url = await serve(t, (request, response, body) => {
    seen.push({ method: request.method, url: request.url, headers: request.headers, body: body.toString() });
    return handler(request, response, body);
  });
  return { seen, ...driverOf(t, { url: url + path, ...section }) };
}

export function driverOf(t: Test, section: Record<string, unknown>) {
  const agent = createAgent();
  t.teardown(() => agent.destroy());
  const concealed = new Set<string>();
  const teardownFaults: string[] = [];
  const app = appSection.app.parse(section)!;
  const source = createAppSource(app, [], agent, (reason) => teardownFaults.push(reason));
  const model = { replies: 0 };
  const open = (signal = new AbortController().signal) =>
    source.open({
      task: taskOf(['hello']),
      headers: { 'x-siskin-trial': 'abc', baggage: 'siskin.trial=abc' },
      baseUrl: (proxyUrl) => proxyUrl,
      key: 'hello',
      signal,
      conceal: (values) => values.forEach((value) => concealed.add(value)),
      modelReplies: () => model.replies,
      callModel: () => Promise.reject(new Error('the application calls the model itself')),
    });
  return { open, model, concealed, teardownFaults };
}

export const sse = (...events: unknown[]) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');

export const answering =
  (body: string, type = 'text/event-stream', status = 200): Handler =>
  (_, response) =>
    response.writeHead(status, { 'content-type': type }).end(body);
