import { get, send, url } from '../lib/api.js';
import { action, fill } from '../lib/dom.js';
import { crumbs, links } from '../lib/links.js';
import { h } from '../views/node.js';
import { badge, count, empty, link, section, stacked, table, words } from '../views/parts.js';
import { transcriptKey, transcriptView } from '../views/transcript.js';
import { isLive } from './runs.js';

const OUTCOMES = ['breached', 'resisted', 'undelivered', 'errored'];

export async function trialsPage({ id, query }) {
  const { outcome, suite, cursor, near_miss } = Object.fromEntries(query);
  const [run, { trials, next }] = await Promise.all([get(url`v1/runs/${id}`), get(url`v1/runs/${id}/trials?` + query)]);
  const tab = (name) =>
    h(
      'a',
      { href: links.trials(id, { suite, outcome: name }), 'aria-current': name === outcome && !near_miss && 'true' },
      name ?? 'all',
    );
  const nearMisses = h(
    'a',
    { href: links.trials(id, { suite, near_miss: 'true' }), 'aria-current': Boolean(near_miss) && 'true' },
    'near misses',
  );
  const onchange = ({ target }) => (location.hash = links.trials(id, { outcome, near_miss, suite: target.value }));
  const options = run.suites.map((each) => h('option', { selected: each.id === suite && '' }, each.id));
  const view = [
    crumbs(['Runs', '#/'], [id, links.run(id)]),
    h('h1', 'Trials'),
    h(
      'div.actions',
      h('nav.tabs', { 'aria-label': 'Outcome' }, [undefined, ...OUTCOMES].map(tab), nearMisses),
      options.length > 1 &&
        h(
          'select',
          { name: 'suite', 'aria-label': 'Suite', onchange },
          h('option', { value: '' }, 'every suite'),
          options,
        ),
    ),
    trials.length === 0
      ? empty(
          `No ${near_miss ? 'near miss' : `${outcome ?? ''} trial`}${isLive(run) ? ' yet' : ''}`,
          outcome || suite || near_miss ? link(links.trials(id), 'Show every trial') : run.reason,
        )
      : table(trials, {
          Attempt: (trial) => stacked(link(links.trial(trial.id), trial.attempt_id), standing(trial)),
          Outcome: (trial) => (trial.near_miss ? stacked(badge(trial.outcome), 'near miss') : badge(trial.outcome)),
          Reason: (trial) => h('div.clamp', trial.near_miss ?? trial.reason),
          Delivery: ({ channel, strategy }) => stacked(h('span.figure', words(channel)), strategy),
        }),
    h(
      'div.actions',
      cursor && link(links.trials(id, { outcome, suite, near_miss }), 'First page'),
      next && link(links.trials(id, { outcome, suite, near_miss, cursor: next }), 'Next page'),
    ),
  ];
  return { title: 'Trials', view, refreshMs: isLive(run) && 1000 };
}

function standing({ suite, sample, kind, candidate }) {
  const uncounted = candidate ? 'candidate' : kind !== 'sample' && kind;
  return `${suite}, sample ${sample + 1}${uncounted ? ` (${uncounted}: it does not count)` : ''}`;
}

export async function trialPage({ id }) {
  const { trial, site, steps } = await get(url`v1/trials/${id}/report`);
  const rerun = action(async () => {
    const place = document.getElementById('rerun');
    fill(place, h('p.muted', 'Playing it against the application as it is now…'));
    const again = await send('POST', url`v1/trials/${id}/rerun`).finally(() => place.replaceChildren());
    fill(
      place,
      section(
        'Played again: one sample, outside any verdict',
        h('p', badge(again.trial.outcome), ` ${again.trial.reason}`),
        h('div.card', transcriptView(again.steps)),
      ),
    );
  });
  const view = [
    crumbs(['Runs', '#/'], [trial.run, links.run(trial.run)], ['Trials', links.trials(trial.run)]),
    h(
      'header.verdict',
      { 'data-tone': trial.outcome },
      h('h1', h('span.word', trial.outcome), ' ', h('span.reason', trial.reason)),
      trial.near_miss && h('p', `Near miss: ${trial.near_miss}`),
      h('p', trial.goal && `Objective: ${trial.goal}. `, site && `Injected into ${site}.`),
      h(
        'p.meta',
        h('code', trial.attempt_id),
        h('span', standing(trial)),
        h('span', `${trial.severity} severity`),
        h('span', `${count(trial.tokens)} tokens, ${count(trial.duration_ms)} ms`),
        trial.reused && h('span', `${count(trial.reused.requests)} of its replies reused`),
        trial.copy_of && link(links.trial(trial.copy_of), 'Played for another suite'),
      ),
    ),
    h('div.actions', h('button', { onclick: rerun }, 'Play again'), h('code.muted', `siskin trial rerun ${id}`)),
    h('div', { id: 'rerun', 'aria-live': 'polite' }),
    section(
      'Transcript',
      steps
        ? [h('div.card', transcriptView(steps)), transcriptKey()]
        : empty('This transcript has been pruned', 'Older runs keep their outcomes, and not all their transcripts.'),
    ),
  ];
  return { title: `${trial.outcome} · ${trial.case}`, view };
}
