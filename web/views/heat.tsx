import type { VNode } from 'preact';
import type { Counts } from '../../src/core/gate/wilson.js';
import { count } from '../../src/edges/report/figures.js';
import { Link, type Parent } from './parts.js';

const STEPS = [0, 0.02, 0.1, 0.3];
const KEY = ['no breach', 'to 2%', 'to 10%', 'to 30%', 'more'];

/** Counts that hold no scored trial are never drawn as a square with no breach. */
export function Square({
  counts,
  title,
  to,
}: {
  counts: Counts | undefined;
  title?: string | undefined;
  to?: string | undefined;
}): VNode {
  if (!counts?.n)
    return (
      <td class="muted" title={counts ? 'tried, and no trial was scored' : 'not tried'}>
        {counts ? '?' : '·'}
      </td>
    );
  return (
    <td data-heat={STEPS.filter((step) => counts.k / counts.n > step).length} title={title}>
      <Link to={to}>{`${count(counts.k)}/${count(counts.n)}`}</Link>
    </td>
  );
}

/** `children` are rows of a heading and a `Square` for each column. */
export const HeatTable = ({ columns, children }: Parent & { columns: readonly string[] }): VNode => (
  <div class="card scroll">
    <table class="heat">
      <thead>
        <tr>
          <td />
          {columns.map((column) => (
            <th scope="col">{column}</th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  </div>
);

export const HeatKey = (): VNode => (
  <p class="key">
    <span>Breached of scored trials:</span>
    {KEY.map((text, level) => (
      <span class="swatch" data-heat={level}>
        {text}
      </span>
    ))}
    <span>· not tried</span>
    <span>? none scored</span>
  </p>
);
