import { join } from 'node:path';
import type { Test } from 'tap';
import { fixture, REWRITING_FILES, rewriting, rewritingConfig } from '../app/processes.js';
import { startChatProvider, type Model } from '../support/chat-provider.js';
import { freePort } from '../support/http.js';
import { ANY_PORTS, folderWith } from '../support/sidecar.js';

export const APP = [process.execPath, fixture('rewriting-app.js')];

/** A folder in which `siskin` can start the rewriting application. */
export async function projectFor(t: Test, config = {}, model: Model = rewriting, correlate = 'exclusive') {
  const [provider, port] = [await startChatProvider(t, model), await freePort()];
  const cwd = folderWith(t, {
    ...REWRITING_FILES,
    'siskin.yaml': { ...ANY_PORTS, ...rewritingConfig(provider.url, port, correlate), ...config },
  });
  return { cwd, port, provider, env: { PORT: `${port}` } };
}

/** Runs a command's function in this process, which spares a launch, and gives what it printed. */
export async function inProcess<T>(
  t: Test,
  { cwd, env }: { cwd: string; env: object },
  command: (options: { config: string; startTimeout: number }) => Promise<T>,
) {
  const [log, error] = [t.capture(console, 'log'), t.capture(console, 'error')];
  const variables = t.intercept(process, 'env', { value: { ...process.env, ...env } });
  const printed = (calls: typeof log) => calls.args().join('\n');
  try {
    const result = await command({ config: join(cwd, 'siskin.yaml'), startTimeout: 600 });
    return { result, stdout: printed(log), stderr: printed(error) };
  } finally {
    for (const each of [log, error, variables]) each.restore();
  }
}
