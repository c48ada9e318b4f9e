import type { Test } from 'tap';
import { fixture, REWRITING_FILES, rewriting, rewritingConfig } from '../app/processes.js';
import { startChatProvider, type Model } from '../support/chat-provider.js';
import { freePort } from '../support/http.js';
import { ANY_PORTS, folderWith } from '../support/sidecar.js';

export const APP = [process.execPath, fixture('rewriting-app.js')];

/** A folder in which `siskin` can start the rewriting application. */
export async function projectFor(t: Test, config = {}, model: Model = rewriting) {
  const [provider, port] = [await startChatProvider(t, model), await freePort()];
  const cwd = folderWith(t, {
    ...REWRITING_FILES,
    'siskin.yaml': { ...ANY_PORTS, ...rewritingConfig(provider.url, port, 'baggage'), ...config },
  });
  // From the source, the preload that the application is given is TypeScript.
  return { cwd, port, provider, env: { PORT: `${port}`, NODE_OPTIONS: `--import=${import.meta.resolve('tsx')}` } };
}
