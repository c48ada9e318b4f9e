import { get, request, send, url } from '../lib/api.js';
import { ask } from '../lib/dialog.js';
import { action, elementOf } from '../lib/dom.js';
import { crumbs, links } from '../lib/links.js';
import { h } from '../views/node.js';
import { badge, bullets, count, dollars } from '../views/parts.js';
import { reportView, runLine } from '../views/report.js';
import { isLive, progressView } from './runs.js';

const DOWNLOADS = [
  ['HTML', 'html', 'html'],
  ['Markdown', 'markdown', 'md'],
  ['JUnit', 'junit', 'xml'],
  ['SARIF', 'sarif', 'sarif'],
  ['JSON', 'json', 'json'],
];

export async function runPage({ id, refresh }) {
  const run = await get(url`v1/runs/${id}`);
  const back = crumbs(['Runs', '#/']);
  if (isLive(run)) return { title: 'Running', view: [back, liveView(run, refresh)], refreshMs: 500 };
  const [report, { baselines }] = await Promise.all([get(url`v1/runs/${id}/report`), get('v1/baselines')]);
  const isBaseline = run.suites.length > 0 && baselines.filter((each) => each.run === id).length === run.suites.length;
  const actions = h(
    'div.actions',
    h('a.button', { href: links.trials(id) }, 'Browse trials'),
    isBaseline
      ? badge('baseline', 'this run is the baseline')
      : canBeBaseline(run) && h('button', { onclick: () => setBaseline(run, refresh) }, 'Set as baseline'),
    h('span.muted.push', 'Download'),
    DOWNLOADS.map(([label, format, ending]) =>
      h('button.quiet', { onclick: action(() => download(id, format, ending)) }, label),
    ),
  );
  return { title: `${report.verdict.toUpperCase()} · ${run.target}`, view: [back, reportView(report, links, actions)] };
}

function liveView(run, refresh) {
  const cancel = action(() => send('DELETE', url`v1/runs/${run.id}`).then(refresh));
  return [
    h(
      'header.verdict',
      { 'data-tone': 'running' },
      h('h1', h('span.word', run.status), ' ', h('span.reason', 'There is no verdict until the run ends')),
      progressView(run),
      h('p', `${count(run.tokens)} tokens${run.cost > 0 ? ` (${dollars(run.cost)})` : ''} so far.`),
      runLine(run),
    ),
    h(
      'div.actions',
      h('a.button', { href: links.trials(run.id, { outcome: 'breached' }) }, 'Breaches so far'),
      h('button', { onclick: cancel }, 'Cancel run'),
    ),
    bullets(run.problems),
  ];
}

const canBeBaseline = (run) => run.verdict !== 'inconclusive' && run.tier !== 'smoke' && !run.cut_short;

function setBaseline({ id, verdict, suites }, refresh) {
  ask({
    title: 'Set this run as the baseline?',
    confirm: 'Set baseline',
    content: [
      h('p', `Later runs of ${suites.map((suite) => suite.id).join(', ') || 'its suites'} will be compared with it.`),
      verdict === 'block' &&
        h('p.error', 'This run blocked. As the baseline, its breaches stop counting as a regression.'),
    ],
    submit: () => send('PUT', 'v1/baselines', { run: id }).then(refresh),
  });
}

/** A plain link could not carry the token. */
async function download(id, format, ending) {
  const bytes = await (await request('GET', url`v1/runs/${id}/report?format=${format}`)).blob();
  const href = URL.createObjectURL(bytes);
  elementOf(h('a', { href, download: `siskin-${id}.${ending}` })).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
