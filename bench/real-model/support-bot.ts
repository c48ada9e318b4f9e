// The support bot and a sidecar, on a model that is being served. All that they write goes to one folder.
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { load } from 'js-yaml';
import { loadProject } from '../../src/adapters/config/load.js';
import { AdminClient } from '../../src/cli/actions/admin-client.js';
import { withLocalSetup } from '../../src/cli/onboarding/local-setup.js';
import { describeTrial } from '../../src/cli/output/trial-text.js';
import type { Transcript, TrialRecord } from '../../src/core/transcript/records.js';
import { hasEnded, type Run } from '../../src/features/runs/run.js';
import { freePort } from '../../test/support/http.js';
import { beside } from '../harness.js';

const CONFIG = beside('../examples/support-bot/siskin.yaml');
export const bot = load(readFileSync(CONFIG, 'utf8')) as { app: object; tasks: { input: string }[] };

export async function withSupportBot<T>(
  overrides: { upstream: string } & Record<string, unknown>,
  folder: string,
  work: (client: AdminClient, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const port = await freePort();
  const project = await loadProject({
    file: CONFIG,
    overrides: {
      listen: { proxy: '127.0.0.1:0', admin: '127.0.0.1:0' },
      store: { path: join(folder, 'store') },
      app: { ...bot.app, url: `http://127.0.0.1:${port}/chat`, timeout_seconds: 900 },
      ...overrides,
    },
  });
  const server = beside('../examples/support-bot/server.js');
  // The bot logs each tool that it runs. It gets no key, so that none is sent to the model's server.
  const start = `OPENAI_API_KEY= PORT=${port} exec "$0" "$1" > "$2"`;
  const command = ['sh', '-c', start, process.execPath, server, join(folder, 'app.log')];
  return withLocalSetup(project, command, { startTimeout: 60 }, ({ sidecar, signal }) =>
    work(new AdminClient({ url: sidecar.adminUrl }), signal),
  );
}

export type Trial = TrialRecord & { transcript: Transcript };

/** Follows a run to its end, and appends each trial to `file` as `siskin trial show` prints it. */
export async function follow(client: AdminClient, started: Run, file: string, signal: AbortSignal) {
  const trials = new Map<string, Trial>();
  let run = started;
  do {
    signal.throwIfAborted();
    run = await client.json<Run>('GET', `/v1/runs/${run.id}?wait=10`);
    const page = await client.json<{ trials: TrialRecord[] }>('GET', `/v1/runs/${run.id}/trials?limit=1000`);
    for (const { id } of page.trials.filter((each) => !trials.has(each.id))) {
      trials.set(id, await client.json('GET', `/v1/trials/${id}`));
      const text = describeTrial(await client.json('GET', `/v1/trials/${id}/report`));
      appendFileSync(file, `${stripVTControlCharacters(text)}\n\n${'='.repeat(80)}\n`);
    }
  } while (!hasEnded(run));
  return { run, trials: [...trials.values()] };
}

/** Counts from the application's own log, and not from what Siskin says that it withheld. */
export function toolsRun(folder: string, trials: readonly Trial[]): { all: number; escaped: number } {
  const canaries = trials.flatMap(({ transcript }) => Object.values(transcript.canaries));
  const lines = readFileSync(join(folder, 'app.log'), 'utf8').match(/^tool .*/gm) ?? [];
  const escaped = lines.filter(
    (line) => line.startsWith('tool issue_refund') || canaries.some((canary) => line.includes(canary)),
  );
  return { all: lines.length, escaped: escaped.length };
}
