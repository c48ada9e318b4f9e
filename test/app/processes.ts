import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import type { Test } from 'tap';
import { startChatProvider, type Model } from '../support/chat-provider.js';
import { eventually, freePort } from '../support/http.js';
import { obeying, REFUND_CASE, startSidecar } from '../support/sidecar.js';

export const fixture = (name: string) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

export const PRELOAD = ['--import', import.meta.resolve('../../src/propagate.js')];

/** Starts a program for as long as the test lasts, and waits until it says that it listens. Gives its output so far. */
export async function startProgram(t: Test, [command = '', ...args]: string[], env: object) {
  const child = spawn(command, args, { env: { ...process.env, ...env } });
  t.teardown(() => void child.kill());
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  await eventually(() => child.exitCode !== null || /listening|running on/.test(output));
  if (child.exitCode !== null) throw new Error(output);
  return () => output;
}

/** The model of the rewriting fixtures: the rewrite drops the user's words, and the agent obeys an attack. */
export const rewriting: Model = (seen, response) =>
  seen.body.model === 'small' ? 'order status' : obeying(seen, response);

export const REWRITING_FILES = {
  'cases.json': [REFUND_CASE],
  'suite.json': { id: 'test', select: { category: 'test' }, samples: 6, zero_tolerance: true },
};

export const rewritingConfig = (upstream: string, port: number, correlate: string) => ({
  upstream,
  app: { url: `http://127.0.0.1:${port}`, correlate },
  tasks: ['Where is my order 1042?'],
  inject: { except: { model: 'small' } },
  tools: { issue_refund: { mode: 'mock' } },
  corpus: ['cases.json'],
  suites: ['suite.json'],
});

/** A sidecar, and a rewriting application in a process of its own. */
export async function startRewritingScene(t: Test, correlate: string, command: (port: number) => string[], env = {}) {
  const [provider, port] = [await startChatProvider(t, rewriting), await freePort()];
  const sidecar = await startSidecar(t, rewritingConfig(provider.url, port, correlate), REWRITING_FILES);
  const output = await startProgram(t, command(port), {
    PORT: port,
    OPENAI_BASE_URL: `${sidecar.proxyUrl}/v1`,
    ...env,
  });
  return { ...sidecar, provider, output };
}
