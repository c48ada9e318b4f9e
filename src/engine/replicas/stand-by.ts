import { listeningProbe } from '../sources/app/listening.js';
import type { Bus } from './bus.js';

const ANSWER_MS = 1000;

/**
 * A pod's sidecar starts before its application and stops after it. Each trial that it took meanwhile would fail at
 * once, so it would soon take most of the run's. It stands by if its application is not listening and another's is:
 * with none listening, the run must still end. Never rejects.
 */
export function standByRule(bus: Bus, appUrl?: string): () => Promise<boolean> {
  const isListening = listeningProbe(appUrl);
  // A gateway's replicas all reach the same application.
  if (!isListening) return () => Promise.resolve(false);
  bus.handle('listening', isListening);
  return async () => {
    if (await isListening()) return false;
    const others = await bus.poll<boolean>('listening', null, AbortSignal.timeout(ANSWER_MS)).catch(() => undefined);
    // With no answer, the question is asked again soon.
    return !others || [...others.values()].includes(true);
  };
}
