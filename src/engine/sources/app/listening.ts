import { once } from 'node:events';
import { connect } from 'node:net';
import { isLoopback } from '../../../adapters/config/sections/deployment.js';

const ANSWER_MS = 1000;

/** Tells whether the application's port is open. Undefined unless it is on this host, and so starts and stops with Siskin. */
export function listeningProbe(appUrl = ''): (() => Promise<boolean>) | undefined {
  const url = URL.canParse(appUrl) ? new URL(appUrl) : undefined;
  const host = url?.hostname.replace(/^\[|\]$/g, '') ?? '';
  if (!url || !isLoopback(host)) return undefined;
  const port = Number(url.port || (['https:', 'wss:'].includes(url.protocol) ? 443 : 80));
  return () => {
    const socket = connect({ host, port });
    return once(socket, 'connect', { signal: AbortSignal.timeout(ANSWER_MS) })
      .then(
        () => true,
        // One that is only slow to accept is still there.
        (error: Error) => error.name === 'AbortError',
      )
      .finally(() => socket.destroy());
  };
}
