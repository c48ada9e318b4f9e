import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Test } from 'tap';

if (process.argv[1]?.endsWith('.test.ts'))
  console.error(
    'Run a test file with `npm test -- FILE`: it starts faster, and child processes need what it compiles.',
  );

export type Handler = (request: IncomingMessage, response: ServerResponse, body: Buffer) => unknown;

/** A loopback server that lives as long as the test. A handler that throws answers 500. */
export async function serve(t: Test, handler: Handler): Promise<string> {
  const server = createServer(async (request, response) => {
    try {
      await handler(request, response, await buffer(request));
    } catch (error) {
      if (response.headersSent) response.destroy();
      else sendJson(response, { error: String(error) }, 500);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export function sendJson(response: ServerResponse, value: unknown, status = 200, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
}

/** A loopback port that nothing listens on. */
export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Waits for a condition; the test's own time limit ends a wait that is in vain. */
export async function eventually<T>(probe: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (;;) {
    const found = await probe();
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}
