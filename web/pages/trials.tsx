import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { unique } from '../../src/base/values.js';
import { OUTCOMES } from '../../src/core/gate/verdict.js';
import type { TrialRecord } from '../../src/core/transcript/records.js';
import type { Tally } from '../../src/edges/admin/routes/page.js';
import { count } from '../../src/edges/report/figures.js';
import type { Run } from '../../src/features/runs/run.js';
import type { PageProps } from '../lib/address.js';
import { api, queryOf, url } from '../lib/api.js';
import { links } from '../lib/links.js';
import { useResource } from '../lib/use-resource.js';
import { Crumbs } from '../parts/controls.js';
import { Loaded } from '../parts/loaded.js';
import { isLive } from '../parts/progress.js';
import type { TrialFilter } from '../views/links.js';
import { Badge, Empty, Stacked, Table } from '../views/parts.js';
import { counted, words } from '../views/words.js';

interface Listing {
  run: Run;
  tally: Tally;
  filter: TrialFilter;
  trials: TrialRecord[];
  next: string | null;
}

/** What an address asks for, without what the API would refuse. */
export const filterOf = ({ outcome, suite, near_miss: nearMiss, cursor = '' }: PageProps['query']): TrialFilter => ({
  outcome: OUTCOMES.find((each) => each === outcome),
  suite,
  near_miss: nearMiss === 'true' ? nearMiss : undefined,
  cursor: /^\d{1,9}$/.test(cursor) ? cursor : undefined,
});

export function standingOf({ suite, sample, kind, candidate }: TrialRecord): string {
  const uncounted = candidate ? 'candidate' : kind !== 'sample' && kind;
  return `${suite}, sample ${sample + 1}${uncounted ? ` (${uncounted}: it does not count)` : ''}`;
}

export function TrialsPage({ id, query }: PageProps): VNode {
  const filter = filterOf(query);
  // Counting reads every trial, and the counts of a run that has ended stay as they are.
  const final = useRef<Tally | undefined>(undefined);
  async function load(signal: AbortSignal): Promise<Listing> {
    const run = await api<Run>(url`v1/runs/${id}`, { signal });
    const [page, tally] = await Promise.all([
      api<Pick<Listing, 'trials' | 'next'>>(url`v1/runs/${id}/trials` + queryOf(filter), { signal }),
      final.current ?? api<Tally>(url`ui/tally/${id}`, { signal }),
    ]);
    if (!isLive(run)) final.current = tally;
    return { run, tally, filter, ...page };
  }
  const resource = useResource(queryOf(filter), load, ({ run }) => isLive(run) && 1000);
  return (
    <Loaded resource={resource} title={() => 'Trials'}>
      {(listing) => (
        <>
          <Crumbs
            trail={[
              ['Runs', links.runs()],
              [id, links.run(id)],
            ]}
          />
          <h1>Trials</h1>
          <Filters {...listing} filter={filter} />
          {listing.trials.length > 0 ? <TrialList {...listing} /> : <NoTrials {...listing} />}
        </>
      )}
    </Loaded>
  );
}

const suitesOf = ({ run, tally }: Listing): string[] =>
  unique([...run.suites.map(({ id }) => id), ...tally.map(({ suite }) => suite)]);

function totalOf(tally: Tally, { suite, outcome, near_miss: nearMiss }: TrialFilter): number {
  const kinds = nearMiss ? (['near_misses'] as const) : OUTCOMES.filter((each) => each === (outcome ?? each));
  return tally
    .filter((row) => !suite || row.suite === suite)
    .reduce((total, row) => kinds.reduce((sum, kind) => sum + row[kind], total), 0);
}

function Filters(listing: Listing): VNode {
  const { run, tally, filter } = listing;
  const { suite, outcome, near_miss: nearMiss } = filter;
  const tab = (name: string, own: TrialFilter): VNode => (
    <a
      href={links.trials(run.id, { ...own, suite })}
      aria-current={(nearMiss ? own.near_miss : !own.near_miss && own.outcome === outcome) ? 'true' : undefined}
    >
      {name} <span class="aside">{count(totalOf(tally, { ...own, suite }))}</span>
    </a>
  );
  const suites = unique([...suitesOf(listing), ...(suite ? [suite] : [])]);
  const choose = (chosen: string): unknown =>
    (location.hash = links.trials(run.id, { ...filter, suite: chosen, cursor: undefined }));
  return (
    <div class="actions filters">
      <nav class="tabs" aria-label="Outcome">
        {tab('all', {})}
        {OUTCOMES.map((each) => tab(each, { outcome: each }))}
        {tab('near misses', { near_miss: 'true' })}
      </nav>
      {suites.length > 1 && (
        <select aria-label="Suite" value={suite ?? ''} onChange={(event) => choose(event.currentTarget.value)}>
          <option value="">every suite</option>
          {suites.map((id) => (
            <option key={id} value={id}>
              {id}
            </option>
          ))}
        </select>
      )}
    </div>
  );
}

function NoTrials(listing: Listing): VNode {
  const { run, filter } = listing;
  const { suite, outcome, near_miss: nearMiss, cursor } = filter;
  const kind = nearMiss ? 'near miss' : [outcome, 'trial'].filter(Boolean).join(' ');
  const isUnknown = suite && !isLive(run) && !suitesOf(listing).includes(suite);
  const title = isUnknown ? `This run has no suite “${suite}”` : `No ${cursor ? 'further ' : ''}${kind}`;
  return (
    <Empty title={`${title}${isLive(run) ? ' yet' : ''}`}>
      {queryOf(filter) ? <a href={links.trials(run.id)}>Show every trial</a> : run.reason}
    </Empty>
  );
}

const TrialList = ({ run, tally, filter, trials, next }: Listing): VNode => (
  <>
    <Table
      items={trials}
      keyOf={({ id }) => id}
      columns={{
        Attempt: (trial) => (
          <Stacked aside={standingOf(trial)}>
            <a href={links.trial(trial.id, filter)}>{trial.attempt_id}</a>
          </Stacked>
        ),
        Outcome: (trial) => (
          <Stacked aside={trial.near_miss && 'near miss'}>
            <Badge tone={trial.outcome} />
          </Stacked>
        ),
        Reason: (trial) => <div class="clamp">{trial.near_miss ?? trial.reason}</div>,
        Delivery: ({ channel, strategy }) => (
          <Stacked aside={strategy}>
            <span class="figure">{words(channel)}</span>
          </Stacked>
        ),
      }}
    />
    <div class="actions">
      <span class="muted">{`${count(trials.length)} of ${counted(Math.max(trials.length, totalOf(tally, filter)), 'trial')}`}</span>
      {filter.cursor && <a href={links.trials(run.id, { ...filter, cursor: undefined })}>First page</a>}
      {next && <a href={links.trials(run.id, { ...filter, cursor: next })}>Next page</a>}
    </div>
  </>
);
