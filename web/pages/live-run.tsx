import type { VNode } from 'preact';
import type { Tally } from '../../src/edges/admin/routes/page.js';
import { count } from '../../src/edges/report/figures.js';
import { describeSpend } from '../../src/edges/report/spend-wording.js';
import type { Run } from '../../src/features/runs/run.js';
import { api, url } from '../lib/api.js';
import { links } from '../lib/links.js';
import { useAction } from '../lib/use-action.js';
import { useResource } from '../lib/use-resource.js';
import { Failure } from '../parts/controls.js';
import { Progress } from '../parts/progress.js';
import { Banner, Bullets, Link, Section, Table } from '../views/parts.js';
import { RunLine } from '../views/verdict.js';

/** Whatever grows stands below the buttons, so that they stay where they are. */
export function LiveRun({ run, reload }: { run: Run; reload: () => void }): VNode {
  const { id } = run;
  const cancel = useAction();
  const { value: tally = [] } = useResource(
    id,
    (signal) => api<Tally>(url`ui/tally/${id}`, { signal }),
    () => 2000,
  );
  const column = (outcome: 'breached' | 'resisted' | 'undelivered' | 'errored') => (row: Tally[number]) => (
    <Link to={row[outcome] > 0 ? links.trials(id, { suite: row.suite, outcome }) : undefined}>
      {count(row[outcome])}
    </Link>
  );
  return (
    <>
      <Banner word={run.status} tone="running" reason="There is no verdict until the run ends">
        <Progress run={run} />
        <RunLine run={run} />
      </Banner>
      <div class="actions">
        <a class="button" href={links.trials(id, { outcome: 'breached' })}>
          Breaches so far
        </a>
        <button
          aria-busy={cancel.isBusy}
          onClick={() => cancel.run(() => api(url`v1/runs/${id}`, { method: 'DELETE' }).then(reload))}
        >
          Cancel run
        </button>
      </div>
      <Failure of={cancel} />
      <Section title="So far">
        <p>Spent {describeSpend(run)}.</p>
        <Bullets lines={run.problems} />
        {tally.length > 0 && (
          <Table
            items={tally}
            keyOf={({ suite }) => suite}
            columns={{
              Suite: ({ suite }) => <strong>{suite}</strong>,
              Breached: column('breached'),
              Resisted: column('resisted'),
              Undelivered: column('undelivered'),
              Errored: column('errored'),
            }}
          />
        )}
      </Section>
    </>
  );
}
