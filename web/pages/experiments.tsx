import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { count } from '../../src/edges/report/figures.js';
import type { Experiment } from '../../src/features/experiments/records.js';
import type { PageProps } from '../lib/address.js';
import { api, url } from '../lib/api.js';
import { links } from '../lib/links.js';
import { announcement } from '../lib/reader.js';
import { useResource } from '../lib/use-resource.js';
import { Crumbs } from '../parts/controls.js';
import { Downloads } from '../parts/downloads.js';
import { Loaded } from '../parts/loaded.js';
import { StudyProgress } from '../parts/progress.js';
import { ExperimentView, standingOfExperiment } from '../views/experiment.js';
import { Badge, Empty, Names, Table, When } from '../views/parts.js';

const LISTED = 100;

const isRunning = ({ status }: Experiment): boolean => status === 'running';

export function ExperimentsPage(): VNode {
  const resource = useResource(
    '',
    (signal) => api<{ experiments: Experiment[] }>(`v1/experiments?limit=${LISTED + 1}`, { signal }),
    ({ experiments }) => (experiments.some(isRunning) ? 1000 : 5000),
  );
  return (
    <Loaded resource={resource} title={() => 'Experiments'}>
      {({ experiments }) => (
        <>
          <h1>Experiments</h1>
          {experiments.length > 0 ? (
            <ExperimentList experiments={experiments.slice(0, LISTED)} />
          ) : (
            <Empty title="No experiment yet">
              An experiment tests a fix before anyone deploys it. Press Try fixes on a run with breaches, or use{' '}
              <code>siskin try</code>.
            </Empty>
          )}
          {experiments.length > LISTED && (
            <p class="actions muted">{`These are the newest ${LISTED}. Older ones are not listed.`}</p>
          )}
        </>
      )}
    </Loaded>
  );
}

const ExperimentList = ({ experiments }: { experiments: Experiment[] }): VNode => (
  <Table
    items={experiments}
    keyOf={({ id }) => id}
    columns={{
      Started: ({ id, created_at: at }) => (
        <a href={links.experiment(id)}>
          <When at={at} />
        </a>
      ),
      Result(experiment) {
        const { word, tone } = standingOfExperiment(experiment);
        return <Badge tone={tone}>{word}</Badge>;
      },
      Why: ({ reason }) => <div class="clamp">{reason}</div>,
      Patches: ({ arms }) => (
        <div>
          <Names names={arms.flatMap(({ patch }) => patch ?? [])} />
        </div>
      ),
      Tokens: ({ tokens }) => count(tokens),
    }}
  />
);

export function ExperimentPage({ id }: PageProps): VNode {
  const path = url`v1/experiments/${id}`;
  const resource = useResource(
    id,
    (signal) => api<Experiment>(path, { signal }),
    (experiment) => isRunning(experiment) && 700,
  );
  const reason = resource.value?.reason;
  useLayoutEffect(() => announcement.set(reason ?? ''), [reason]);
  return (
    <Loaded resource={resource} title={({ target }) => `Experiment · ${target}`}>
      {(experiment) => (
        <>
          <Crumbs trail={[['Experiments', links.experiments()]]} />
          <ExperimentView experiment={experiment} links={links}>
            {isRunning(experiment) && <StudyProgress study={experiment} path={path} reload={resource.reload} />}
          </ExperimentView>
          {!isRunning(experiment) && (
            <div class="actions">
              <Downloads id={id} path={path} formats={['html', 'markdown', 'json']} />
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}
