import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { FindingReport } from '../../src/edges/report/finding-report.js';
import { visible } from '../../src/edges/report/visible.js';
import { fetchText, save, url } from '../lib/api.js';
import { announcement } from '../lib/reader.js';
import { useAction } from '../lib/use-action.js';
import { Failure } from '../parts/controls.js';
import { Section } from '../views/parts.js';

const ACTIONS = {
  confirm: {
    label: 'Confirm',
    does: 'plays its attack again, on fresh samples.',
    doing: 'Playing its attack again…',
    done: 'The finding is confirmed.',
  },
  promote: {
    label: 'Promote',
    does: 'shortens the attack and writes it as a case for your corpus.',
    doing: 'Confirming and shortening the attack. This can take minutes, and goes on if you leave…',
    done: 'Its case is ready.',
  },
  close: {
    label: 'Close',
    does: 'works once a later gate run has shown that it is fixed.',
    doing: 'Looking for a gate run that shows the fix…',
    done: 'The finding is closed.',
  },
};

type Name = keyof typeof ACTIONS;

export function FindingActions({ finding, reload }: { finding: FindingReport; reload: () => void }): VNode {
  const { id, status, promotion } = finding;
  const action = useAction();
  const [last, setLast] = useState<Name>('confirm');
  const [record, setRecord] = useState<string>();
  const act = (name: Name): void =>
    action.run(async (signal) => {
      setLast(name);
      // A confirmation that falls short still records the breaches that it saw.
      const call = fetchText(url`v1/findings/${id}/${name}`, { method: 'POST', signal, isLong: true });
      const answer = await call.finally(reload);
      if (name === 'promote') setRecord(answer);
      announcement.set(ACTIONS[name].done);
    });
  // Promoting a finding that has a case only gives that case again.
  const isOffered = { confirm: true, promote: status !== 'closed' || promotion !== null, close: status !== 'closed' };
  const offered = (Object.keys(ACTIONS) as Name[]).filter((name) => isOffered[name]);
  const hasCase = (name: Name): boolean => name === 'promote' && promotion !== null;
  return (
    <div>
      <div class="actions">
        {offered.map((name) => (
          <button key={name} aria-busy={action.isBusy} onClick={() => act(name)}>
            {hasCase(name) ? 'Show its case' : ACTIONS[name].label}
          </button>
        ))}
      </div>
      <p class="muted" role="status">
        {action.isBusy
          ? ACTIONS[last].doing
          : offered.flatMap((name) => (hasCase(name) ? [] : `${ACTIONS[name].label} ${ACTIONS[name].does}`)).join(' ')}
      </p>
      <Failure of={action} />
      {record && promotion && (
        <Section title="Its case">
          <p>
            Save this file among those that <code>corpus</code> names, and the gate will play it.
          </p>
          <pre class="card record">{visible(record)}</pre>
          <div class="actions">
            <button onClick={() => save(`${promotion.case}.yaml`, record)}>{`Download ${promotion.case}.yaml`}</button>
          </div>
        </Section>
      )}
    </div>
  );
}
