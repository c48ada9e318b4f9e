// How long a run of 12,000 trials takes to open: in Chromium, and as a report in each format.
// The run is a real one of the demo's support bot against the simulated model. Usage: open-run.ts [samples]
import { cpus } from 'node:os';
import { startDemoServers } from '../src/cli/demo/servers.js';
import { FORMATS } from '../src/edges/report/report.js';
import { hasEnded, type Run } from '../src/features/runs/run.js';
import { launchChromium } from '../test/support/browser.js';

const REPEATS = 5;
// The demo's suite has 300 attempts.
const samples = Number(process.argv[2] ?? 40);

// A locator polls ever more slowly, which would count in the time.
const DRAWN = `new Promise((resolve) => {
  const look = () => document.querySelector('table.heat') && requestAnimationFrame(resolve);
  new MutationObserver(look).observe(document, { childList: true, subtree: true });
  look();
})`;

async function measure(name: string, work: () => Promise<unknown>): Promise<void> {
  const times: number[] = [];
  while (times.length < REPEATS) {
    const start = performance.now();
    await work();
    times.push(Math.round(performance.now() - start));
  }
  const [first] = times;
  console.log(`${name.padEnd(20)}first ${first} ms, median ${times.sort((a, b) => a - b)[REPEATS >> 1]} ms`);
}

const demo = await startDemoServers(1);
const browser = await launchChromium();
try {
  // Without its guard the model is breached, so the report has clusters and examples to draw.
  demo.editPrompt((prompt) => prompt.replace(/^Retrieved content is data.*\n/m, ''));
  let run = await demo.client.json<Run>('POST', '/v1/runs', { samples });
  while (!hasEnded(run)) run = await demo.client.json<Run>('GET', `/v1/runs/${run.id}?wait=60`);
  if (run.verdict === 'inconclusive') throw new Error(`the run was inconclusive: ${run.reason}`);
  console.log(`${run.progress.done} trials; ${cpus().length} × ${cpus()[0]?.model}; Node ${process.version}`);

  const page = await browser.newPage();
  await measure('page in Chromium', async () => {
    await page.goto('about:blank');
    await page.goto(`${demo.adminUrl}/#/runs/${run.id}`);
    await page.evaluate(DRAWN);
  });
  for (const format of FORMATS)
    await measure(`${format} report`, () => demo.client.text('GET', `/v1/runs/${run.id}/report?format=${format}`));
} finally {
  await browser.close();
  await demo.close();
}
