import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { BaselineListing } from '../../src/edges/admin/routes/baselines.js';
import { fraction } from '../../src/edges/report/figures.js';
import type { Report } from '../../src/edges/report/report.js';
import { api } from '../lib/api.js';
import { useAction } from '../lib/use-action.js';
import { useResource } from '../lib/use-resource.js';
import { Dialog } from '../parts/controls.js';
import { Badge, Figure, Table, When } from '../views/parts.js';

interface Props {
  report: Report;
  reload: () => void;
}

export function BaselineControl({ report, baselines, reload }: Props & BaselineListing): VNode {
  const [isAsking, setAsking] = useState(false);
  const own = baselines.filter(({ run }) => run === report.id).map(({ suite }) => suite);
  const isWhole = own.length > 0 && own.length === report.suites.length;
  const objection = report.baseline_objection;
  return (
    <>
      {!isWhole && !objection && <button onClick={() => setAsking(true)}>Set as baseline</button>}
      {own.length > 0 && <Badge tone="baseline">{`this run is the baseline of ${own.join(', ')}`}</Badge>}
      {objection && <span class="muted">{`This cannot be a baseline: ${objection}.`}</span>}
      {isAsking && <SetBaseline report={report} reload={reload} close={() => setAsking(false)} />}
    </>
  );
}

function SetBaseline({ report: { id, verdict, suites }, reload, close }: Props & { close: () => void }): VNode {
  // A pipeline may have set another since the page was opened.
  const { value } = useResource(id, (signal) => api<BaselineListing>('v1/baselines', { signal }));
  const submit = (): Promise<void> => api('v1/baselines', { method: 'PUT', body: { run: id } }).then(reload);
  return (
    <Dialog
      title="Set this run as the baseline?"
      confirm="Set baseline"
      action={useAction()}
      submit={submit}
      close={close}
    >
      <p>Later runs of these suites will be compared with it.</p>
      <Table
        items={suites}
        columns={{
          Suite: (suite) => <strong>{suite.id}</strong>,
          'This run': (suite) => <Figure>{fraction(suite)}</Figure>,
          Replaces: (suite) => {
            const old = value?.baselines.find((each) => each.suite === suite.id);
            if (!old) return <Figure aside=" ">{value ? 'no baseline' : '…'}</Figure>;
            return (
              <Figure
                aside={
                  <>
                    set <When at={old.set_at} />
                  </>
                }
              >
                {fraction(old)} in <code>{old.run}</code>
              </Figure>
            );
          },
        }}
      />
      {verdict === 'block' && (
        <p class="error">This run blocked. As the baseline, its breaches stop counting as a regression.</p>
      )}
    </Dialog>
  );
}
