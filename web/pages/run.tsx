import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { BaselineListing } from '../../src/edges/admin/routes/baselines.js';
import type { Format, Report } from '../../src/edges/report/report.js';
import type { Run } from '../../src/features/runs/run.js';
import type { PageProps } from '../lib/address.js';
import { api, fetchText, save, url } from '../lib/api.js';
import { links } from '../lib/links.js';
import { announcement } from '../lib/reader.js';
import { useAction } from '../lib/use-action.js';
import { useResource } from '../lib/use-resource.js';
import { Crumbs, Failure } from '../parts/controls.js';
import { Loaded } from '../parts/loaded.js';
import { isLive } from '../parts/progress.js';
import { ReportView } from '../views/report.js';
import { BaselineControl } from './baseline.js';
import { LiveRun } from './live-run.js';

const DOWNLOADS: Record<Format, [label: string, ending: string]> = {
  html: ['HTML', 'html'],
  markdown: ['Markdown', 'md'],
  junit: ['JUnit', 'xml'],
  sarif: ['SARIF', 'sarif'],
  json: ['JSON', 'json'],
};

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
  const download = useAction();
  useLayoutEffect(() => {
    announcement.set(`Verdict: ${verdict}. ${headline.answer} ${headline.reason}`);
    return () => announcement.set('');
  }, [id]);
  const get = (format: string, ending: string): void =>
    download.run(async (signal) =>
      save(`siskin-${id}.${ending}`, await fetchText(url`v1/runs/${id}/report?format=${format}`, { signal })),
    );
  return (
    <ReportView report={report} links={links}>
      <div class="actions">
        <a class="button" href={links.trials(id)}>
          Browse trials
        </a>
        <BaselineControl report={report} baselines={baselines} reload={reload} />
        <span class="downloads" role="group" aria-label="Download" aria-busy={download.isBusy}>
          <span class="muted">Download</span>
          {Object.entries(DOWNLOADS).map(([format, [label, ending]]) => (
            <button class="quiet" onClick={() => get(format, ending)}>
              {label}
            </button>
          ))}
        </span>
      </div>
      <Failure of={download} />
    </ReportView>
  );
}
