import { h } from '../views/node.js';
import { url } from './api.js';

/** Every address on the page is made here, from an id. None is ever taken from data. */
export const links = {
  run: (id) => url`#/runs/${id}`,
  trials: (run, filter = {}) =>
    `${url`#/runs/${run}/trials`}?${new URLSearchParams(Object.entries(filter).filter(([, value]) => value))}`,
  trial: (id) => url`#/trials/${id}`,
  finding: (id) => url`#/findings/${id}`,
  fullTrial: (id) => h('a', { href: links.trial(id) }, 'Whole transcript'),
};

export const crumbs = (...trail) =>
  h(
    'nav.crumbs',
    { 'aria-label': 'Breadcrumbs' },
    trail.map(([text, href]) => h('a', { href }, text)),
  );
