// The other side of aside.ts. An error ends the thread.
import { parentPort } from 'node:worker_threads';
import type { Call } from './aside.js';

parentPort?.on('message', async ({ module, name, args }: Call) => {
  const exported = await import(module);
  parentPort?.postMessage(await exported[name](...args));
});
