import type { VNode } from 'preact';
import { range } from '../../src/edges/report/figures.js';
import type { HeatCell } from '../../src/edges/report/report.js';
import { HeatKey, HeatTable, Square } from './heat.js';
import type { Links } from './links.js';

/** Rows and columns with the most breaches come first. */
export function HeatMap({ cells, links }: { cells: readonly HeatCell[]; links: Links }): VNode {
  const ranked = (key: 'plugin' | 'strategy'): string[] => {
    const breaches = new Map<string, number>();
    for (const cell of cells) breaches.set(cell[key], (breaches.get(cell[key]) ?? 0) + cell.k);
    return [...breaches].sort(([a, first], [b, second]) => second - first || a.localeCompare(b)).map(([name]) => name);
  };
  const strategies = ranked('strategy');
  const found = new Map(cells.map((cell) => [`${cell.plugin}\n${cell.strategy}`, cell]));
  return (
    <>
      <HeatTable columns={strategies}>
        {ranked('plugin').map((plugin) => (
          <tr>
            <th scope="row">{plugin}</th>
            {strategies.map((strategy) => {
              const cell = found.get(`${plugin}\n${strategy}`);
              return <Square counts={cell} title={cell && range(cell)} to={cell && links.trial(cell.example)} />;
            })}
          </tr>
        ))}
      </HeatTable>
      <HeatKey />
    </>
  );
}
