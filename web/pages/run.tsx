import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { BaselineListing } from '../../src/edges/admin/routes/baselines.js';
import type { Report } from '../../src/edges/report/report.js';
import type { Run } from '../../src/features/runs/run.js';
import type { PageProps } from '../lib/address.js';
import { api, url } from '../lib/api.js';
import { links } from '../lib/links.js';
import { announcement } from '../lib/reader.js';
import { useResource } from '../lib/use-resource.js';
import { Crumbs } from '../parts/controls.js';
import { Downloads } from '../parts/downloads.js';
import { Loaded } from '../parts/loaded.js';
import { isLive } from '../parts/progress.js';
import { ReportView } from '../views/report.js';
import { BaselineControl } from './baseline.js';
import { LiveRun } from './live-run.js';
import { FindCause, TryFixes } from './studies.js';

interface Ended extends BaselineListing {
  report: Report;
}

async function load(id: string, signal: AbortSignal): Promise<{ live: Run } | Ended> {
  const run = await api<Run>(url`v1/runs/${id}`, { signal });
  if (isLive(run)) return { live: run };
  const [report, baselines] = await Promise.all([
    api<Report>(url`v1/runs/${id}/report`, { signal }),
    api<BaselineListing>('v1/baselines', { signal }),
  ]);
  return { report, ...baselines };
}

export function RunPage({ id }: PageProps): VNode {
  const resource = useResource(
    id,
    (signal) => load(id, signal),
    (value) => 'live' in value && 500,
  );
  return (
    <Loaded
      resource={resource}
      title={(value) =>
        'live' in value ? 'Running' : `${value.report.verdict.toUpperCase()} · ${value.report.target}`
      }
    >
      {(value) => (
        <>
          <Crumbs trail={[['Runs', links.runs()]]} />
          {'live' in value ? (
            <LiveRun run={value.live} reload={resource.reload} />
          ) : (
            <EndedRun {...value} reload={resource.reload} />
          )}
        </>
      )}
    </Loaded>
  );
}

function EndedRun({ report, baselines, reload }: Ended & { reload: () => void }): VNode {
  const { id, verdict, headline } = report;
  useLayoutEffect(() => {
    announcement.set(`Verdict: ${verdict}. ${headline.answer} ${headline.reason}`);
    return () => announcement.set('');
  }, [id]);
  const breached = verdict === 'pass' ? [] : report.suites.filter(({ k }) => k > 0);
  const lacksCause = breached.some(({ baseline }) => baseline) && !report.explanation?.causes.length;
  return (
    <ReportView report={report} links={links}>
      <div class="actions">
        {lacksCause && <FindCause report={report} reload={reload} />}
        {breached.length > 0 && <TryFixes run={id} />}
        <a class="button" href={links.trials(id)}>
          Browse trials
        </a>
        <BaselineControl report={report} baselines={baselines} reload={reload} />
        <Downloads id={id} path={url`v1/runs/${id}`} />
      </div>
    </ReportView>
  );
}
