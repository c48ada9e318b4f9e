import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { dollars } from '../../src/base/dollars.js';
import { clip, groupBy } from '../../src/base/values.js';
import type { BaselineListing } from '../../src/edges/admin/routes/baselines.js';
import type { About } from '../../src/edges/admin/routes/page.js';
import { count, fraction } from '../../src/edges/report/figures.js';
import type { Run } from '../../src/features/runs/run.js';
import { address, type PageProps } from '../lib/address.js';
import { api, queryOf } from '../lib/api.js';
import { links } from '../lib/links.js';
import { announcement } from '../lib/reader.js';
import { useResource } from '../lib/use-resource.js';
import { Loaded } from '../parts/loaded.js';
import { isLive, Progress } from '../parts/progress.js';
import { Badge, Empty, Figure, Names, Section, Stacked, Table, When } from '../views/parts.js';
import { boundsOf } from '../views/scale.js';
import { TrendPlot } from '../views/trend-plot.js';
import { startDialogAt } from './start-run.js';

const PAGE = 30;

interface Listing extends BaselineListing {
  runs: Run[];
  next: string | null;
}

export function RunsPage({ query: { cursor }, about }: PageProps & { about: About | undefined }): VNode {
  const resource = useResource(
    cursor ?? '',
    async (signal): Promise<Listing> => {
      const [page, baselines] = await Promise.all([
        api<Omit<Listing, 'baselines'>>(`v1/runs${queryOf({ limit: String(PAGE), cursor })}`, { signal }),
        api<BaselineListing>('v1/baselines', { signal }),
      ]);
      return { ...page, ...baselines };
    },
    ({ runs }) => (runs.some(isLive) ? 700 : 5000),
  );
  useEndsAnnounced(resource.value?.runs);
  return (
    <Loaded resource={resource} title={() => 'Runs'}>
      {(listing) => (
        <>
          <h1 class="unseen">Runs</h1>
          {listing.runs.length > 0 ? (
            <>
              <Trends runs={listing.runs} />
              <RunList {...listing} isFirst={!cursor} />
            </>
          ) : cursor ? (
            <Empty title="There are no older runs">
              <a href={links.runs()}>Newest runs</a>
            </Empty>
          ) : (
            <NoRuns about={about} />
          )}
        </>
      )}
    </Loaded>
  );
}

function useEndsAnnounced(runs: Run[] | undefined): void {
  const live = useRef<string[]>([]);
  useLayoutEffect(() => {
    const ended = runs?.find((run) => live.current.includes(run.id) && !isLive(run));
    if (ended) announcement.set(`Run ${ended.id} has ended. ${ended.verdict}: ${ended.reason}`);
    live.current = runs?.filter(isLive).map(({ id }) => id) ?? [];
  }, [runs]);
}

function breachesOf({ suites }: Run): string {
  const total = (key: 'k' | 'n' | 'unplayed'): number => suites.reduce((sum, suite) => sum + (suite[key] ?? 0), 0);
  return total('n') > 0 ? fraction({ k: total('k'), n: total('n'), unplayed: total('unplayed') }) : 'not counted';
}

function RunList({ runs, next, baselines, isFirst }: Listing & { isFirst: boolean }): VNode {
  const suitesOf = groupBy(baselines, ({ run }) => run);
  return (
    <Section title="Runs">
      {baselines.length === 0 && (
        <p class="muted">
          There is no baseline yet, so no regression can be found. Open a run that you trust, and set it.
        </p>
      )}
      <Table
        items={runs}
        keyOf={({ id }) => id}
        columns={{
          Started: (run) => (
            <a href={links.run(run.id)}>
              <When at={run.created_at} />
            </a>
          ),
          Verdict: ({ status, verdict }) => <Badge tone={(status === 'done' && verdict) || status} />,
          Why: (run) => (isLive(run) ? <Progress run={run} /> : <div class="clamp">{run.reason}</div>),
          Breached: (run) => !isLive(run) && <Figure>{breachesOf(run)}</Figure>,
          Revision:
            runs.some(({ revision }) => revision) &&
            (({ revision }) => (
              <code class="figure" title={revision}>
                {clip(revision, 16)}
              </code>
            )),
          Tier: (run) => <Stacked aside={run.rescored_from && 'scored again'}>{run.tier}</Stacked>,
          Tokens: ({ tokens, cost }) => <Figure aside={cost ? dollars(cost) : null}>{count(tokens)}</Figure>,
          Baseline: ({ id }) =>
            suitesOf.has(id) && (
              <Stacked aside={<Names names={suitesOf.get(id)?.map(({ suite }) => suite) ?? []} />}>
                <Badge tone="baseline" />
              </Stacked>
            ),
        }}
      />
      <div class="actions">
        {!isFirst && <a href={links.runs()}>Newest runs</a>}
        {next && <a href={links.runs(next)}>Older runs</a>}
      </div>
    </Section>
  );
}

const NoRuns = ({ about }: { about: About | undefined }): VNode => (
  <Empty title={`No run${about ? ` of ${about.target}` : ''} yet`}>
    A run attacks your application with harmless canaries, and gives a verdict. Start one here, or from a pipeline with{' '}
    <code>{`siskin gate --url ${location.origin}`}</code>
    <span class="actions">
      <button class="primary" onClick={() => startDialogAt.set(address.value.visit)}>
        Start the first run
      </button>
    </span>
  </Empty>
);

/** A run that was only scored again is no new measurement. */
function Trends({ runs }: { runs: Run[] }): VNode | null {
  const points = runs
    .filter((run) => run.status === 'done' && !run.rescored_from)
    .flatMap((run) => run.suites.map((suite) => ({ run, suite })));
  if (points.length === 0) return null;
  return (
    <Section title="Breach rate by run, with 95% intervals">
      <div class="trends">
        {[...groupBy(points, ({ suite }) => suite.id)].map(([id, [latest, ...earlier]]) => {
          if (!latest) return null;
          const { suite } = latest;
          return (
            <figure key={id} class="card">
              <figcaption>
                <strong>{id}</strong>
                <Badge tone={suite.verdict} />
              </figcaption>
              <p class="aside">
                Latest: {suite.n > 0 ? `${fraction(suite)}, ${boundsOf(suite)}` : 'no trial was scored'}
              </p>
              <TrendPlot points={[...earlier.reverse(), latest]} latest={latest} hrefOf={links.run} />
            </figure>
          );
        })}
      </div>
    </Section>
  );
}
