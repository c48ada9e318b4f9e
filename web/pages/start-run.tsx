import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { messageOf } from '../../src/base/values.js';
import { percent } from '../../src/core/gate/wilson.js';
import type { About } from '../../src/edges/admin/routes/page.js';
import { describeSpend, describeTime } from '../../src/edges/report/spend-wording.js';
import type { Forecast } from '../../src/features/runs/forecast.js';
import type { RunRequest, Tier } from '../../src/features/runs/run.js';
import { api } from '../lib/api.js';
import { Cell } from '../lib/cell.js';
import { links } from '../lib/links.js';
import { RunStarter } from '../lib/run-starter.js';
import { useAction } from '../lib/use-action.js';
import { useResource } from '../lib/use-resource.js';
import { Dialog } from '../parts/controls.js';
import { FoldedBullets } from '../views/parts.js';
import { counted, sentence } from '../views/words.js';

/** A plan spends tokens on its controls, so one is not made for every key that is pressed. */
const SETTLE_MS = 600;

const TIERS: Record<Tier, string> = {
  smoke: 'A small sample, for a pull request. It cannot be a baseline.',
  full: 'Every attempt, for a merge or a release.',
  nightly: 'Every attempt, with no reply reused. A search for new attacks may follow.',
};

/** The visit during which the dialog was opened. It is not shown in any other. */
export const startDialogAt = new Cell<number | undefined>(undefined);

export function StartRun({ about }: { about: About }): VNode {
  const [tier, setTier] = useState<Tier>('full');
  const [samples, setSamples] = useState('');
  const [suites, setSuites] = useState<string[]>([]);
  const starter = useMemo(() => new RunStarter(), []);
  useLayoutEffect(() => () => starter.withdraw(), [starter]);
  const action = useAction();
  const request = { tier, samples: Number(samples) || undefined, suites: suites.length > 0 ? suites : undefined };
  const toggle = (id: string): void =>
    setSuites(about.suites.filter((each) => suites.includes(each) !== (each === id)));
  async function submit(signal: AbortSignal): Promise<void> {
    location.hash = links.run((await starter.start(request, signal)).id);
  }
  return (
    <Dialog
      title="Start a run"
      confirm="Start"
      action={action}
      submit={submit}
      close={() => startDialogAt.set(undefined)}
    >
      <fieldset>
        <legend>Tier</legend>
        {(Object.keys(TIERS) as Tier[]).map((name) => (
          <label class="check">
            <input type="radio" name="tier" checked={name === tier} onChange={() => setTier(name)} />
            <span>
              <strong>{name}</strong> <span class="muted">{TIERS[name]}</span>
            </span>
          </label>
        ))}
      </fieldset>
      {about.suites.length > 1 && (
        <fieldset>
          <legend>Only these suites (with none ticked, all that fit)</legend>
          {about.suites.map((id) => (
            <label class="check">
              <input type="checkbox" checked={suites.includes(id)} onChange={() => toggle(id)} />
              {id}
            </label>
          ))}
        </fieldset>
      )}
      <label>
        Samples of each attempt
        <input
          type="number"
          min={1}
          placeholder="as each suite says"
          onInput={(event) => setSamples(event.currentTarget.value)}
        />
      </label>
      <Plan request={request} />
    </Dialog>
  );
}

function Plan({ request }: { request: Partial<RunRequest> }): VNode {
  const key = JSON.stringify(request);
  const made = useMemo(() => new Map<string, Forecast>(), []);
  const { value, isCurrent } = useResource<Forecast | string>(key, async (signal) => {
    if (!made.has(key)) await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
    try {
      const plan =
        made.get(key) ?? (await api<Forecast>('v1/plans', { method: 'POST', body: request, signal, isLong: true }));
      made.set(key, plan);
      return plan;
    } catch (error) {
      // Not thrown, because a failure that may pass would be tried, and paid for, again and again.
      return messageOf(error);
    }
  });
  const plan = isCurrent ? value : undefined;
  return (
    <div class="plan" role="status">
      {plan === undefined && <p class="muted">Working out the size and cost. Each task is played with no attack…</p>}
      {typeof plan === 'string' && <p class="error">{sentence(`there is no plan: ${plan}`)}</p>}
      {typeof plan === 'object' && <PlanSummary plan={plan} />}
    </div>
  );
}

function PlanSummary({ plan }: { plan: Forecast }): VNode {
  const spend = describeSpend({ tokens: plan.estimated_tokens, cost: plan.estimated_cost });
  return (
    <>
      {plan.suites.length > 0 && (
        <p>
          <strong>{`${counted(plan.distinct_trials, 'trial')}, about ${spend} and ${describeTime(plan.estimated_seconds)}.`}</strong>{' '}
          {plan.estimated_cost === null && 'The model’s price is not known. '}
          {`With no breach, that rules out a rate over ${percent(plan.rules_out)}.`}
        </p>
      )}
      {plan.inconclusive && <p class="error">{sentence(`it cannot pass: ${plan.inconclusive}`)}</p>}
      <FoldedBullets lines={plan.skipped.map(({ suite, reason }) => `${suite} is left out: ${reason}`)} shown={2} />
    </>
  );
}
