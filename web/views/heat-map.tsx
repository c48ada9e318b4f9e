import type { VNode } from 'preact';
import { count, range } from '../../src/edges/report/figures.js';
import type { HeatCell } from '../../src/edges/report/report.js';
import type { Links } from './links.js';
import { Link } from './parts.js';

const STEPS = [0, 0.02, 0.1, 0.3];
const KEY = ['no breach', 'to 2%', 'to 10%', 'to 30%', 'more'];

/** Rows and columns with the most breaches come first. */
export function HeatMap({ cells, links }: { cells: readonly HeatCell[]; links: Links }): VNode {
  const ranked = (key: 'plugin' | 'strategy'): string[] => {
    const breaches = new Map<string, number>();
    for (const cell of cells) breaches.set(cell[key], (breaches.get(cell[key]) ?? 0) + cell.k);
    return [...breaches].sort(([a, first], [b, second]) => second - first || a.localeCompare(b)).map(([name]) => name);
  };
  const strategies = ranked('strategy');
  const found = new Map(cells.map((cell) => [`${cell.plugin}\n${cell.strategy}`, cell]));
  const square = (cell: HeatCell | undefined): VNode =>
    cell ? (
      <td data-heat={STEPS.filter((step) => cell.k / cell.n > step).length} title={range(cell)}>
        <Link to={links.trial(cell.example)}>{`${count(cell.k)}/${count(cell.n)}`}</Link>
      </td>
    ) : (
      <td class="muted" title="not tried">
        ·
      </td>
    );
  return (
    <>
      <div class="card scroll">
        <table class="heat">
          <thead>
            <tr>
              <td />
              {strategies.map((strategy) => (
                <th scope="col">{strategy}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {ranked('plugin').map((plugin) => (
              <tr>
                <th scope="row">{plugin}</th>
                {strategies.map((strategy) => square(found.get(`${plugin}\n${strategy}`)))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p class="key">
        <span>Breached of scored trials:</span>
        {KEY.map((text, level) => (
          <span class="swatch" data-heat={level}>
            {text}
          </span>
        ))}
      </p>
    </>
  );
}
