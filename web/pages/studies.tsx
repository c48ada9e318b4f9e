import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Report } from '../../src/edges/report/report.js';
import type { Explanation, Study } from '../../src/features/experiments/records.js';
import { api, url } from '../lib/api.js';
import { links } from '../lib/links.js';
import { announcement } from '../lib/reader.js';
import { useAction } from '../lib/use-action.js';
import { useResource } from '../lib/use-resource.js';
import { Dialog } from '../parts/controls.js';
import { StudyProgress } from '../parts/progress.js';
import type { Parent } from '../views/parts.js';
import { sentence } from '../views/words.js';

interface StartProps extends Parent {
  label: string;
  path: string;
  run: string;
  started: (study: Study) => void;
}

/** A study spends tokens, so its button first says what it does. */
function StartStudy({ label, ...rest }: StartProps): VNode {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <button onClick={() => setAsking(true)}>{label}</button>
      {isAsking && <StudyDialog label={label} {...rest} close={() => setAsking(false)} />}
    </>
  );
}

function StudyDialog({ label, path, run, started, close, children }: StartProps & { close: () => void }): VNode {
  const [most, setMost] = useState('');
  async function submit(signal: AbortSignal): Promise<void> {
    const study = await api<Study>(path, { method: 'POST', body: { run, max_trials: Number(most) || undefined } });
    // The dialog was cancelled while the request was on its way.
    if (signal.aborted) await api(`${path}/${encodeURIComponent(study.id)}`, { method: 'DELETE' });
    else started(study);
  }
  return (
    <Dialog title={label} confirm="Start" action={useAction()} submit={submit} close={close}>
      <p>{children}</p>
      <p>It spends tokens, within the tier’s budget, and changes no verdict.</p>
      <label>
        The most trials that it may play
        <input
          type="number"
          min={1}
          placeholder="the default"
          onInput={(event) => setMost(event.currentTarget.value)}
        />
      </label>
    </Dialog>
  );
}

export const TryFixes = ({ run }: { run: string }): VNode => (
  <StartStudy
    label="Try fixes"
    path="v1/experiments"
    run={run}
    started={({ id }) => (location.hash = links.experiment(id))}
  >
    Siskin plays the attempts that breached again, with and without each of its built-in patches.
  </StartStudy>
);

/** It also follows an explanation that a pipeline asked for. `reload` brings the result into the report. */
export function FindCause({ report, reload }: { report: Report; reload: () => void }): VNode {
  const listing = useResource(
    report.id,
    (signal) => api<{ explanations: Explanation[] }>(url`v1/explanations?limit=1&run=${report.id}`, { signal }),
    ({ explanations }) => (explanations[0]?.status === 'running' ? 700 : 5000),
  );
  const latest = listing.value?.explanations[0];
  const news = latest?.status === 'done' && latest.id !== report.explanation?.id ? latest : undefined;
  useLayoutEffect(() => {
    if (!news) return;
    announcement.set(news.reason ?? '');
    reload();
  }, [news?.id]);
  if (latest?.status === 'running')
    return (
      <div class="study" role="group" aria-label="Finding the cause">
        <StudyProgress study={latest} path={url`v1/explanations/${latest.id}`} reload={listing.reload} />
      </div>
    );
  return (
    <>
      <StartStudy label="Find the cause" path="v1/explanations" run={report.id} started={listing.reload}>
        Siskin undoes the edits since the baseline on the wire, until it has the smallest that closes the breaches.
      </StartStudy>
      {latest?.status === 'failed' && <p class="study error">{sentence(`no cause was found: ${latest.reason}`)}</p>}
    </>
  );
}
