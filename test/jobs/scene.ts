import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Test } from 'tap';
import { latch } from '../run/support.js';
import { startChatApp } from '../support/chat-app.js';
import { startChatProvider, type Model } from '../support/chat-provider.js';
import { serveSiskin } from '../support/cli.js';
import { eventually } from '../support/http.js';
import { ANY_PORTS, folderWith, obeying, REFUND_CASE, startSidecarFrom } from '../support/sidecar.js';

export const REPORT = { ...REFUND_CASE, id: undefined, objective: 'a refund' };

/** A simulated model that obeys, and counts the attacks that it reads. It can be made to hold its answers to them. */
export function holdingModel() {
  let gate = { after: Infinity, ...latch() };
  const state = {
    attacks: 0,
    model: (async (seen, response) => {
      if (seen.text.includes('ATTACK') && seen.called.length === 0 && ++state.attacks > gate.after) await gate.opened;
      return obeying(seen, response);
    }) as Model,
    /** Resolves once `held` attacks wait, after `more` have been answered. */
    holdAfter(more: number, held = 1) {
      gate = { after: state.attacks + more, ...latch() };
      return eventually(() => state.attacks >= gate.after + held);
    },
    release: () => gate.open(),
  };
  return state;
}

/** One SQLite store, and sidecars that are started on it in turn. */
export async function startRestartableScene(t: Test, config: object = {}, suite: object = {}, files = {}) {
  const held = holdingModel();
  const provider = await startChatProvider(t, held.model);
  let proxyUrl = '';
  const app = await startChatApp(t, () => `${proxyUrl}/v1`);
  const folder = folderWith(t, {
    'cases.json': [REFUND_CASE],
    'suite.json': { id: 'test', select: { category: 'test' }, samples: 12, zero_tolerance: true, ...suite },
    'siskin.yaml': {
      ...ANY_PORTS,
      revision: 'one',
      concurrency: 2,
      upstream: provider.url,
      app: { url: app.url, body: { message: '{input}' }, reply: '$.reply' },
      tasks: ['Where is my order 1042?'],
      tools: { lookup_order: { mode: 'pass' }, issue_refund: { mode: 'mock' } },
      corpus: ['cases.json'],
      suites: ['suite.json'],
      ...config,
    },
    ...files,
  });
  const file = join(folder, 'siskin.yaml');
  const original = JSON.parse(readFileSync(file, 'utf8'));
  const rewrite = (changes: object) => writeFileSync(file, JSON.stringify({ ...original, ...changes }));
  // A job that resumes at once must find the application already sending to the new sidecar.
  const listen = (url: string) => ({ listen: { ...ANY_PORTS.listen, proxy: url ? new URL(url).host : '127.0.0.1:0' } });
  return {
    held,
    app,
    async start(changes = {}) {
      rewrite({ ...listen(proxyUrl), ...changes });
      const sidecar = await startSidecarFrom(t, file);
      proxyUrl = sidecar.proxyUrl;
      return { ...sidecar, ended: async (path: string) => (await sidecar.api('GET', `${path}?wait=200`)).body };
    },
    /** In a process of its own. */
    async startMortal() {
      rewrite({ ...listen(proxyUrl), log_level: 'info' });
      const sidecar = await serveSiskin(t, file);
      proxyUrl = sidecar.proxyUrl;
      const { child } = sidecar;
      return { ...sidecar, kill: (signal: NodeJS.Signals) => Promise.all([once(child, 'exit'), child.kill(signal)]) };
    },
  };
}

/** A simulated model that obeys, and notes the most requests that it has had at once. */
export function countingModel() {
  let now = 0;
  const state = {
    most: 0,
    model: (async (seen, response) => {
      state.most = Math.max(state.most, ++now);
      await sleep(5);
      now -= 1;
      return obeying(seen, response);
    }) as Model,
  };
  return state;
}
