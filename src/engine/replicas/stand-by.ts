import { once } from 'node:events';
import { connect } from 'node:net';
import { isLoopback } from '../../adapters/config/sections/deployment.js';
import type { Bus } from './bus.js';

const ANSWER_MS = 1000;

/**
 * A pod's sidecar starts before its application and stops after it. Each trial that it took meanwhile would fail at
 * once, so it would soon take most of the run's. It stands by if its application is not listening and another's is:
 * with none listening, the run must still end. Never rejects.
 */
export function standByRule(bus: Bus, appUrl = ''): () => Promise<boolean> {
  const url = URL.canParse(appUrl) ? new URL(appUrl) : undefined;
  const host = url?.hostname.replace(/^\[|\]$/g, '') ?? '';
  // A gateway's replicas all reach the same application.
  if (!url || !isLoopback(host)) return () => Promise.resolve(false);
  const port = Number(url.port || (url.protocol === 'https:' ? 443 : 80));

  async function isListening(): Promise<boolean> {
    const socket = connect({ host, port });
    return once(socket, 'connect', { signal: AbortSignal.timeout(ANSWER_MS) })
      .then(
        () => true,
        // One that is only slow to accept is still there.
        (error: Error) => error.name === 'AbortError',
      )
      .finally(() => socket.destroy());
  }
  bus.handle('listening', isListening);
  return async () => {
    if (await isListening()) return false;
    const others = await bus.poll<boolean>('listening', null, AbortSignal.timeout(ANSWER_MS)).catch(() => undefined);
    // With no answer, the question is asked again soon.
    return !others || [...others.values()].includes(true);
  };
}
