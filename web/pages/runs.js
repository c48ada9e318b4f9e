import { get, url } from '../lib/api.js';
import { links } from '../lib/links.js';
import { trendPlot } from '../views/charts.js';
import { h } from '../views/node.js';
import { badge, count, dollars, empty, fraction, link, range, section, stacked, table, when } from '../views/parts.js';
import { startRun } from './start-run.js';

const PAGE = 30;

export const isLive = ({ status }) => status === 'queued' || status === 'running';

export function progressView({ status, progress: { done, planned } }) {
  const text =
    status === 'queued'
      ? 'Waiting for an earlier run'
      : planned === 0
        ? 'Running controls'
        : `${fraction({ k: done, n: planned })} trials`;
  return h('label.progress', h('progress', planned > 0 ? { value: done, max: planned } : {}), text);
}

export async function runsPage({ query, about }) {
  const cursor = query.get('cursor');
  const [{ runs, next }, { baselines }] = await Promise.all([
    get(`v1/runs?limit=${PAGE}${cursor ? url`&cursor=${cursor}` : ''}`),
    get('v1/baselines'),
  ]);
  const refreshMs = runs.some(isLive) ? 700 : 5000;
  const title = h('h1.unseen', 'Runs');
  if (runs.length === 0) return { title: 'Runs', refreshMs, view: [title, noRuns(about)] };
  const isBaseline = ({ id }) => baselines.some(({ run }) => run === id);
  const total = (run, key) => run.suites.reduce((sum, suite) => sum + (suite[key] ?? 0), 0);
  const view = [
    title,
    trends(runs),
    section(
      'Runs',
      baselines.length === 0 &&
        h('p.muted', 'There is no baseline yet, so no regression can be found. Open a run that you trust, and set it.'),
      table(runs, {
        Started: (run) => link(links.run(run.id), when(run.created_at)),
        Verdict: (run) => badge(run.status === 'done' ? run.verdict : run.status),
        Why: (run) => (isLive(run) ? progressView(run) : h('div.clamp', run.reason)),
        Breached: (run) =>
          !isLive(run) &&
          h('div.figure', fraction({ k: total(run, 'k'), n: total(run, 'n'), unplayed: total(run, 'unplayed') })),
        ...(runs.some(({ revision }) => revision) && {
          Revision: ({ revision }) => h('code.figure', revision.slice(0, 16)),
        }),
        Tier: (run) => stacked(run.tier, run.rescored_from && 'scored again'),
        Tokens: ({ tokens, cost }) => stacked(count(tokens), cost > 0 && dollars(cost)),
        Baseline: (run) => isBaseline(run) && badge('baseline'),
      }),
      h('div.actions', cursor && link('#/', 'Newest runs'), next && link(url`#/?cursor=${next}`, 'Older runs')),
    ),
  ];
  return { title: 'Runs', view, refreshMs };
}

const noRuns = (about) =>
  empty(
    `No run of ${about.target} yet`,
    'A run attacks your application with harmless canaries, and gives a verdict. Start one here, or from a pipeline with ',
    h('code', `siskin gate --url ${location.origin}`),
    h('span.actions', h('button.primary', { onclick: () => startRun(about) }, 'Start the first run')),
  );

/** A run that was only scored again is no new measurement, and a suite that fail_fast left unfinished has no rate. */
function trends(runs) {
  const bySuite = new Map();
  for (const run of runs.filter((each) => each.status === 'done' && !each.rescored_from))
    for (const suite of run.suites.filter(({ unplayed }) => !unplayed))
      bySuite.set(suite.id, [{ run, suite }, ...(bySuite.get(suite.id) ?? [])]);
  const card = ([id, points]) => {
    const { suite } = points.at(-1);
    return h(
      'figure.card',
      h('figcaption', h('strong', id), badge(suite.verdict)),
      h('p.aside', suite.n > 0 ? `Latest: ${fraction(suite)}, ${range(suite)}` : 'Latest: no trial was scored'),
      trendPlot(points, links.run),
    );
  };
  return bySuite.size > 0 && section('Breach rate by run, with 95% intervals', h('div.trends', [...bySuite].map(card)));
}
