import { h } from './node.js';
import { count, fraction, link, range, shortPercent } from './parts.js';

/** A round number at or above every rate. */
function scaleFor(rates) {
  const most = Math.max(0.001, ...rates) * 1.05;
  const unit = 10 ** Math.floor(Math.log10(most));
  return Math.min(1, unit * [1, 2, 3, 4, 5, 6, 8, 10].find((step) => step * unit >= most));
}

const budgetLabel = (suite) => `budget ${shortPercent(suite.budget)}${suite.zero_tolerance ? ', zero tolerance' : ''}`;

/** A suite's interval above its baseline's, across the line of its budget. */
export function intervalPlot(suite) {
  if (suite.n === 0) return h('span.muted', 'No trial was scored');
  const top = scaleFor([suite.upper, suite.baseline?.upper ?? 0, suite.budget]);
  const x = (rate) => `${((100 * rate) / top).toFixed(2)}%`;
  const bar = ({ k, n, lower, upper }, y, tone) =>
    h(
      'g',
      { 'data-tone': tone },
      h('line.interval', { x1: x(lower), x2: x(upper), y1: y, y2: y }),
      h('circle.point', { cx: x(k / n), cy: y, r: 4 }),
    );
  const budget = x(suite.budget);
  return h(
    'svg.interval-plot',
    { role: 'img', 'aria-label': `${range(suite)}, ${budgetLabel(suite)}`, height: 46 },
    h('line.axis', { x1: 0, x2: '100%', y1: 32, y2: 32 }),
    h('line.budget', { x1: budget, x2: budget, y1: 0, y2: 32 }),
    bar(suite, suite.baseline ? 9 : 16, suite.verdict),
    suite.baseline?.n > 0 && bar(suite.baseline, 23, 'baseline'),
    h('text', { x: 0, y: 44 }, '0'),
    h('text', { x: '100%', y: 44, 'text-anchor': 'end' }, shortPercent(top)),
  );
}

export const intervalKey = () =>
  h(
    'p.key',
    h('span.key-run', '95% interval of this run'),
    h('span.key-baseline', 'of the baseline'),
    h('span.key-budget', 'budget'),
  );

// The share of a trend's width, in percent, that its scale takes.
const LEFT = 8;

/** One suite's interval in each run, oldest first. `points` are `{run, suite}`. */
export function trendPlot(points, hrefOf) {
  const latest = points.at(-1).suite;
  const top = scaleFor([latest.budget, ...points.map(({ suite }) => (suite.n > 0 ? suite.upper : 0))]);
  const y = (rate) => (112 - (100 * rate) / top).toFixed(1);
  const across = (rate) => ({ x1: `${LEFT}%`, x2: '100%', y1: y(rate), y2: y(rate) });
  const slot = (100 - LEFT) / points.length;
  const mark = ({ run, suite }, index) => {
    const x = `${(LEFT + slot * (index + 0.5)).toFixed(2)}%`;
    const label = `${run.created_at.slice(0, 16).replace('T', ' ')} UTC: ${suite.verdict}, ${fraction(suite)}, ${range(suite)}`;
    return h(
      'a',
      // The table of runs has the same links, without a tab stop for every suite.
      { href: hrefOf(run.id), 'data-tone': suite.verdict, tabindex: -1 },
      h('title', label),
      h('rect.hit', { x: `${LEFT + slot * index}%`, width: `${slot}%`, y: 6, height: 112 }),
      suite.n > 0
        ? [
            h('line.interval', { x1: x, x2: x, y1: y(suite.lower), y2: y(suite.upper) }),
            h('circle.point', { cx: x, cy: y(suite.k / suite.n), r: 4 }),
          ]
        : h('text.unknown', { x, y: 66, 'text-anchor': 'middle' }, '?'),
    );
  };
  const day = ({ run }) => run.created_at.slice(5, 16).replace('T', ' ');
  return h(
    'svg.trend',
    { role: 'group', 'aria-label': `Breach rate of ${latest.id} by run`, height: 134 },
    [0, top / 2, top].map((rate) => [
      h('line.axis', across(rate)),
      h('text', { x: `${LEFT}%`, dx: -6, y: y(rate), dy: 4, 'text-anchor': 'end' }, shortPercent(rate)),
    ]),
    h('line.budget', across(latest.budget)),
    points.map(mark),
    h('text.budget-label', { x: '100%', y: y(latest.budget), dy: -4, 'text-anchor': 'end' }, budgetLabel(latest)),
    points.length > 1 && h('text', { x: `${LEFT}%`, y: 131 }, day(points[0])),
    h('text', { x: '100%', y: 131, 'text-anchor': 'end' }, day(points.at(-1))),
  );
}

const HEAT_STEPS = [0, 0.02, 0.1, 0.3];

/** Rows and columns with the most breaches come first. */
export function heatMap(cells, hrefOf) {
  const ranked = (key) => {
    const breaches = new Map();
    for (const cell of cells) breaches.set(cell[key], (breaches.get(cell[key]) ?? 0) + cell.k);
    return [...breaches].sort(([a, first], [b, second]) => second - first || a.localeCompare(b)).map(([name]) => name);
  };
  const strategies = ranked('strategy');
  const found = new Map(cells.map((cell) => [`${cell.plugin}\n${cell.strategy}`, cell]));
  const square = (cell) =>
    cell
      ? h(
          'td',
          { 'data-heat': HEAT_STEPS.filter((step) => cell.k / cell.n > step).length, title: range(cell) },
          link(hrefOf(cell.example), `${count(cell.k)}/${count(cell.n)}`),
        )
      : h('td.muted', { title: 'not tried' }, '·');
  const row = (plugin) =>
    h(
      'tr',
      h('th', { scope: 'row' }, plugin),
      strategies.map((strategy) => square(found.get(`${plugin}\n${strategy}`))),
    );
  const headings = strategies.map((strategy) => h('th', { scope: 'col' }, strategy));
  const key = ['no breach', 'to 2%', 'to 10%', 'to 30%', 'more'];
  return [
    h(
      'div.card.scroll',
      h('table.heat', h('thead', h('tr', h('td'), headings)), h('tbody', ranked('plugin').map(row))),
    ),
    h(
      'p.key',
      h('span', 'Breached of scored trials:'),
      key.map((text, level) => h('span.swatch', { 'data-heat': level }, text)),
    ),
  ];
}
