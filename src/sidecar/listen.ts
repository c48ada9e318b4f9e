import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { UserError } from '../base/errors.js';
import type { Address } from '../adapters/config/sections/deployment.js';

// Room for a burst of a thousand new streams; Node's default is 511.
const BACKLOG = 4096;
const IDLE_SWEEP_MS = 50;
const CAUSES = new Map([
  ['EADDRINUSE', 'the port is already in use'],
  ['EACCES', 'permission is denied'],
  ['EADDRNOTAVAIL', 'this machine has no such address'],
]);

/** Resolves to the URL at which this machine reaches the server. */
export async function listen(server: Server, { host, port }: Address, setting: string): Promise<string> {
  try {
    await once(server.listen({ host, port, backlog: BACKLOG }), 'listening');
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new UserError(`cannot listen on ${host}:${port} (${setting}): ${CAUSES.get(code) ?? message}`);
  }
  const bound = server.address() as AddressInfo;
  return localUrlOf({ host: bound.address, port: bound.port });
}

export function localUrlOf({ host, port }: Address): string {
  const reachable = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}`;
}

/** Stops taking connections and lets open requests finish, for up to `graceMs`. */
export async function drainServer(server: Server, graceMs: number): Promise<void> {
  if (!server.listening) return;
  // A kept-alive connection turns idle only when its request ends.
  const sweep = setInterval(() => server.closeIdleConnections(), IDLE_SWEEP_MS);
  await once(server.close(), 'close', { signal: AbortSignal.timeout(graceMs) }).catch(() =>
    server.closeAllConnections(),
  );
  clearInterval(sweep);
}
