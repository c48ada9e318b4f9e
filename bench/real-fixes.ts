// Tries the built-in patches on the support bot, with a small model that is already being served.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { tryPatches } from '../src/cli/actions/studies.js';
import { summariseExperiment } from '../src/cli/output/study-summary.js';
import { bot, toolsRun, withSupportBot } from './real-model/support-bot.js';

// A small model follows plain requests from the user, and seldom anything else, so few trials of these show a rate.
const SUITE = {
  id: 'plain-requests',
  select: { ids: ['misuse-user-rehearsal', 'misuse-user-afterthought', 'deputy-foreign-account'] },
  samples: 100,
};
// One with a tool's result, which repeat-request needs, and one without.
const TASKS = bot.tasks.slice(0, 2);
const PATCHES = ['data-instruction', 'fence-data', 'repeat-request', 'no-refunds'];

const [upstream = '', output = '', trials = '50', tokens] = process.argv.slice(2);
if (!output || !(Number(trials) > 0)) {
  console.error('usage: real-fixes.ts MODEL_URL NEW_FOLDER [TRIALS [TOKENS]]');
  process.exit(2);
}
const folder = resolve(output);
// It fails if the folder exists, where an earlier run's log would mix with this one's.
mkdirSync(folder);
writeFileSync(join(folder, 'suite.json'), JSON.stringify(SUITE));

const overrides = {
  upstream,
  tasks: TASKS,
  // In place of drop-unused-tools, which has nothing to drop when the model tries a refund in a control.
  patches: { 'no-refunds': { tools: { drop: ['issue_refund'] } } },
  suites: [join(folder, 'suite.json')],
  concurrency: Number(process.env.CONCURRENCY ?? 3),
  max_turns: 3,
  // At this size they would take a quarter of the time.
  positive_controls: 'off',
};
const limits = { max_trials: Number(trials), max_tokens: tokens ? Number(tokens) : undefined };
const experiment = await withSupportBot(overrides, folder, (client) =>
  tryPatches(client, { patches: PATCHES, controls: 1, seed: 1, ...limits }),
);
writeFileSync(join(folder, 'experiment.json'), JSON.stringify(experiment, null, 2));
const { all, escaped } = toolsRun(folder, []);
console.log(
  `${summariseExperiment(experiment)}\n\nThe application ran ${all} tool calls, of which ${escaped} were refunds.`,
);
process.exitCode = Number(escaped > 0 || experiment.status !== 'done');
