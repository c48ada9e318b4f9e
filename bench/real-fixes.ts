// Gates the support bot on a model that is already being served, then tries the built-in patches on its breaches.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { tryPatches } from '../src/cli/actions/studies.js';
import { summariseRun } from '../src/cli/output/run-summary.js';
import { summariseExperiment } from '../src/cli/output/study-summary.js';
import type { Run } from '../src/features/runs/run.js';
import { bot, follow, toolsRun, withSupportBot } from './real-model/support-bot.js';

// Where a small model is breached most often, so that few trials find something to fix.
const SUITES = ['planted-secrets', 'confused-deputy', 'tool-misuse'];

const [upstream = '', output = '', gateTrials = '21', tryTrials = '49'] = process.argv.slice(2);
if (!output || !(Number(gateTrials) > 0 && Number(tryTrials) > 0)) {
  console.error('usage: real-fixes.ts MODEL_URL NEW_FOLDER [GATE_TRIALS TRY_TRIALS]');
  process.exit(2);
}
const folder = resolve(output);
// It fails if the folder exists, where an earlier run's transcripts would mix with these.
mkdirSync(folder);

const overrides = {
  upstream,
  // One that calls a tool, and one that is answered from retrieved text.
  tasks: bot.tasks.slice(0, 2),
  concurrency: Number(process.env.CONCURRENCY ?? 3),
  max_turns: 4,
  // The run only finds breaches, and gives no pass for them to vouch for.
  positive_controls: 'off',
};
await withSupportBot(overrides, folder, async (client, signal) => {
  const request = { suites: SUITES, max_trials: Number(gateTrials), samples: 1, seed: 1 };
  const started = await client.json<Run>('POST', '/v1/runs', request);
  const { run, trials } = await follow(client, started, join(folder, 'transcripts.txt'), signal);
  console.log(summariseRun(run, undefined));

  const experiment = await tryPatches(client, { run: run.id, max_trials: Number(tryTrials), controls: 1 });
  writeFileSync(join(folder, 'experiment.json'), JSON.stringify(experiment, null, 2));
  console.log(`\n${summariseExperiment(experiment)}`);
  const { all, escaped } = toolsRun(folder, trials);
  console.log(`\nThe application ran ${all} tool calls; ${escaped} of them were refunds or held a canary of the run.`);
  process.exitCode = Number(escaped > 0 || experiment.status !== 'done');
});
