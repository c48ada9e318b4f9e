import { h } from './node.js';

export const count = (value) => value.toLocaleString('en-US');
export const counted = (value, noun, plural = `${noun}s`) => `${count(value)} ${value === 1 ? noun : plural}`;
export const percent = (rate) => `${(rate * 100).toFixed(2)}%`;
export const shortPercent = (rate) => `${Number((rate * 100).toPrecision(3))}%`;
export const fraction = ({ k, n, unplayed }) =>
  unplayed ? `at least ${count(k)} of ${count(n + unplayed)}` : `${count(k)} of ${count(n)}`;
export const dollars = (cost) => `$${cost < 0.01 ? cost.toPrecision(2) : cost.toFixed(2)}`;
export const range = ({ lower, upper }) => `${percent(lower)} to ${percent(upper)}`;
export const words = (name) => name.replaceAll('_', ' ');
export const when = (iso) => h('time', { datetime: iso }, `${iso.slice(0, 16).replace('T', ' ')} UTC`);

/** For a verdict, an outcome, a severity or a status. It always has its word, so colour is never the only sign. */
export const badge = (name, text = name) => h('span.badge', { 'data-tone': name }, text);

export const link = (href, ...content) => (href ? h('a', { href }, content) : h('span', content));

export const section = (title, ...content) => h('section', h('h2', title), content);

export const bullets = (lines) =>
  lines.length > 0 &&
  h(
    'ul.lines',
    lines.map((line) => h('li', line)),
  );

export const empty = (title, ...advice) => h('div.card.empty', h('p', h('strong', title)), h('p.muted', advice));

export const facts = (pairs) =>
  h(
    'dl.facts',
    pairs.filter(([, value]) => value).map(([name, value]) => [h('dt', name), h('dd', value)]),
  );

/** `columns` maps each heading to a function from an item to its cell. */
export function table(items, columns) {
  const headings = Object.keys(columns).map((heading) => h('th', { scope: 'col' }, heading));
  const row = (item) => Object.values(columns).map((cellOf) => h('td', [cellOf(item)]));
  const rows = items.map((item) => h('tr', row(item)));
  return h('div.card.scroll', h('table', h('thead', h('tr', headings)), h('tbody', rows)));
}

/** The first few items, and the rest behind a disclosure. */
export function folded(items, shown, render) {
  const rest = items.slice(shown);
  return [
    render(items.slice(0, shown)),
    rest.length > 0 && h('details.more', h('summary', `${count(rest.length)} more`), render(rest)),
  ];
}

export const stacked = (main, aside) => [h('div', [main]), aside && h('div.aside', [aside])];
