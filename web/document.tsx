import { renderToString } from 'preact-render-to-string';
import type { DrawReport } from '../src/edges/report/formats/html.js';
import type { Links } from './views/links.js';
import { ReportView } from './views/report.js';

/** The body of the HTML report, which links to nothing outside itself. */
export const drawReport: DrawReport = (report) => {
  const shown = new Set(report.examples?.map(({ trial }) => trial.id));
  const links: Links = { trial: (id) => (shown.has(id) ? `#trial-${id}` : undefined) };
  return renderToString(
    <main>
      <p class="masthead">Siskin red-team report</p>
      <ReportView report={report} links={links} />
    </main>,
  );
};
