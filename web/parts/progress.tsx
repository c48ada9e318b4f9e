import type { VNode } from 'preact';
import { count, fraction } from '../../src/edges/report/figures.js';
import type { Study } from '../../src/features/experiments/records.js';
import type { Run } from '../../src/features/runs/run.js';
import { api } from '../lib/api.js';
import { useAction } from '../lib/use-action.js';
import { Failure } from './controls.js';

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

/** Of an experiment or an explanation, at `path` in the API. The button comes first, so that the count cannot move it. */
export function StudyProgress({ study, path, reload }: { study: Study; path: string; reload: () => void }): VNode {
  const { done, planned } = study.progress;
  const cancel = useAction();
  return (
    <>
      <div class="actions">
        <button
          aria-busy={cancel.isBusy}
          onClick={() => cancel.run(() => api(path, { method: 'DELETE' }).then(reload))}
        >
          Stop
        </button>
        <label class="progress">
          <progress />
          {planned > 0 ? `${count(done)} of at most ${count(planned)} trials` : 'Running controls'}
        </label>
      </div>
      <Failure of={cancel} />
    </>
  );
}
