import type { ComponentChildren as Content, VNode } from 'preact';
import { baselinesOf, partsOf, tooLongToKeep, type LineParts } from '../../src/edges/report/change-wording.js';
import type { WireChange } from '../../src/features/runs/run.js';
import { Folded, type Parent } from './parts.js';
import type { ReportProps } from './verdict.js';

const SHOWN_LINES = 8;

const lineOf = ([same, different, sameAfter]: LineParts): Content =>
  same || sameAfter ? [same, different && <mark class="edit">{different}</mark>, sameAfter] : different;

export function Diff({
  lines,
  children,
}: Parent & { lines: Pick<WireChange, 'removed' | 'added' | 'left_out'> }): VNode {
  const { removed, added } = partsOf(lines);
  const rest = tooLongToKeep(lines);
  return (
    <div class="card change">
      <p>{children}</p>
      <Folded items={removed} shown={SHOWN_LINES}>
        {(some) => some.map((line) => <del>{lineOf(line)}</del>)}
      </Folded>
      <Folded items={added} shown={SHOWN_LINES}>
        {(some) => some.map((line) => <ins>{lineOf(line)}</ins>)}
      </Folded>
      {rest && <p class="muted">{rest}</p>}
    </div>
  );
}

export function Changes({ report: { changes, changes_summary: summary, suites } }: Pick<ReportProps, 'report'>): VNode {
  if (changes.wire.length === 0) return <p>{summary}</p>;
  return (
    <Folded items={changes.wire} shown={4}>
      {(some) =>
        some.map((change) => (
          <Diff lines={change}>
            {change.summary} <span class="muted">since {baselinesOf(change, suites)}</span>
          </Diff>
        ))
      }
    </Folded>
  );
}
