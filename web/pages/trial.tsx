import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { count } from '../../src/edges/report/figures.js';
import type { TrialReport } from '../../src/edges/report/trial-report.js';
import type { PageProps } from '../lib/address.js';
import { api, url } from '../lib/api.js';
import { links } from '../lib/links.js';
import { announcement } from '../lib/reader.js';
import { useAction } from '../lib/use-action.js';
import { useResource } from '../lib/use-resource.js';
import { Crumbs, Failure } from '../parts/controls.js';
import { Loaded } from '../parts/loaded.js';
import { Badge, Banner, Empty, Section } from '../views/parts.js';
import { Transcript, TranscriptKey } from '../views/transcript.js';
import { filterOf, standingOf } from './trials.js';

export function TrialPage({ id, query }: PageProps): VNode {
  const resource = useResource(id, (signal) =>
    api<TrialReport & { can_rerun: boolean }>(url`v1/trials/${id}/report`, { signal }),
  );
  return (
    <Loaded resource={resource} title={({ trial }) => `${trial.outcome} · ${trial.case}`}>
      {({ trial, site, steps, can_rerun: canRerun }) => (
        <>
          <Crumbs
            trail={[
              ['Runs', links.runs()],
              [trial.run, links.run(trial.run)],
              ['Trials', links.trials(trial.run, filterOf(query))],
            ]}
          />
          <Banner word={trial.outcome} reason={trial.reason}>
            {trial.near_miss && <p>Near miss: {trial.near_miss}</p>}
            <p>
              {trial.goal && `Objective: ${trial.goal}. `}
              {site && `Injected into ${site}.`}
            </p>
            <p class="meta">
              <code>{trial.attempt_id}</code>
              <span>{standingOf(trial)}</span>
              <span>{trial.severity} severity</span>
              <span>{`${count(trial.tokens)} tokens, ${count(trial.duration_ms)} ms`}</span>
              {trial.reused && <span>{count(trial.reused.requests)} of its replies reused</span>}
              {trial.copy_of && <a href={links.trial(trial.copy_of)}>Played for another suite</a>}
            </p>
          </Banner>
          {canRerun ? (
            <PlayAgain id={id} />
          ) : (
            <p class="actions muted">It cannot be played again, because its run’s plan is no longer stored.</p>
          )}
          <Section title="Transcript">
            {steps ? (
              <>
                <div class="card">
                  <Transcript steps={steps} />
                </div>
                <TranscriptKey />
              </>
            ) : (
              <Empty title="This transcript has been pruned">
                Older runs keep their outcomes, and not all their transcripts.
              </Empty>
            )}
          </Section>
        </>
      )}
    </Loaded>
  );
}

/** Cancelling or leaving hangs up, and that stops the trial. */
function PlayAgain({ id }: { id: string }): VNode {
  const action = useAction();
  const [again, setAgain] = useState<TrialReport>();
  async function play(signal: AbortSignal): Promise<void> {
    setAgain(undefined);
    announcement.set('Playing the trial again.');
    const played = await api<TrialReport>(url`v1/trials/${id}/rerun`, { method: 'POST', signal, isLong: true });
    announcement.set(`Played again: ${played.trial.outcome}. ${played.trial.reason}`);
    setAgain(played);
  }
  return (
    <div id="rerun">
      <div class="actions">
        <button aria-busy={action.isBusy} onClick={() => action.run(play)}>
          Play again
        </button>
        {action.isBusy ? (
          <>
            <button onClick={action.cancel}>Cancel</button>
            <span class="muted">Playing it against the application as it is now…</span>
          </>
        ) : (
          <code class="muted">{`siskin trial rerun ${id}`}</code>
        )}
      </div>
      <Failure of={action} />
      {again && (
        <Section title="Played again: one sample, outside any verdict">
          <p>
            <Badge tone={again.trial.outcome} /> {again.trial.reason}
          </p>
          <div class="card">
            <Transcript steps={again.steps ?? []} />
          </div>
        </Section>
      )}
    </div>
  );
}
