import type { VNode } from 'preact';
import { fraction } from '../../src/edges/report/figures.js';
import type { Run } from '../../src/features/runs/run.js';

export const isLive = ({ status }: Run): boolean => status === 'queued' || status === 'running';

export function Progress({ run: { status, progress } }: { run: Run }): VNode {
  const { done, planned } = progress;
  const stage = planned === 0 ? 'Running controls' : `${fraction({ k: done, n: planned })} trials`;
  return (
    <label class="progress">
      {planned > 0 ? <progress key="known" value={done} max={planned} /> : <progress key="unknown" />}
      {status === 'queued' ? 'Waiting for an earlier run' : stage}
    </label>
  );
}
